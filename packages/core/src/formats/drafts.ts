import type { AssistantPart, Text } from "../messages/content";
import { endOfValue, parseJson } from "../schema/json-text";

/** Local reasoning models leave their thinking in the text. Some templates write the opening tag for them. */
export const END_OF_THINKING = /<\/think(?:ing)?>|\[\/THINK]/i;
const TAG = /<\/?think(?:ing)?>|\[\/?THINK]/i;
// A tag between backticks is quoted in prose, and does not open or close any thinking.
const TAG_OR_JSON = new RegExp(`\`(?:${TAG.source})\`|(${TAG.source})|[[{][\\s[{]{0,64}"`, "gi");
// Each broken value may be scanned to the end of the text, so only so many are tried.
const MAX_BROKEN_VALUES = 32;

/** A reply's text parts, without commentary and without thinking that was left in them. */
export function finalTexts(content: readonly AssistantPart[]): Text[] {
  let kept: Text[] = [];
  let isThinking = false;
  for (const part of content) {
    if (part.type !== "text" || part.commentary) continue;
    const { text } = part;
    // In a text that is all JSON, a tag can only be part of a string, so the text is kept whole.
    if ((!isThinking && !TAG.test(text)) || parseJson(text) !== undefined) {
      kept.push(part);
      continue;
    }
    const rest = withoutThinking(text, isThinking);
    isThinking = rest.isThinking;
    if (rest.beganEarlier) kept = [];
    if (rest.text !== "") kept.push({ type: "text", text: rest.text });
  }
  return kept;
}

/** `beganEarlier` is set by a closing tag that nothing opened, which makes all before it thinking. */
function withoutThinking(
  text: string,
  isThinking: boolean,
): { text: string; isThinking: boolean; beganEarlier: boolean } {
  const search = new RegExp(TAG_OR_JSON);
  let [kept, from, beganEarlier, broken] = ["", 0, false, 0];
  for (let match; (match = search.exec(text));) {
    const { 0: found, 1: tag, index } = match;
    if (tag?.[1] === "/") {
      if (!isThinking) [kept, beganEarlier] = ["", true];
      [isThinking, from] = [false, search.lastIndex];
    } else if (isThinking || found.startsWith("`")) continue;
    else if (tag) [kept, isThinking] = [kept + text.slice(from, index), true];
    else if (broken < MAX_BROKEN_VALUES) {
      const end = endOfValue(text, index);
      if (end && parseJson(text.slice(index, end)) !== undefined) search.lastIndex = end;
      else broken++;
    }
  }
  return { text: (isThinking ? kept : kept + text.slice(from)).trim(), isThinking, beganEarlier };
}

export function finalText(content: readonly AssistantPart[]): string {
  return finalTexts(content)
    .map(({ text }) => text)
    .join("\n");
}

// Token counts without a tokenizer. Reported usage corrects them; see `limit.ts`.
import type { Format } from "../../formats/format";
import type { AssistantPart } from "../../messages/content";
import type { Message, UserPart } from "../../messages/message";
import type { ToolSpec } from "../../providers/provider";

/** For a message's role and delimiters, and the same again for each call and output. */
export const FRAME_TOKENS = 4;
export const IMAGE_TOKENS = 1500;
const MAX_DOCUMENT_TOKENS = 20_000;

// In sixteenths of a token, so that sums are exact. Words are cheap, and digits and punctuation are not.
const ASCII_WEIGHTS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/.test(character)) return 4;
  if (/[A-Z]/.test(character)) return 8;
  if (/\d/.test(character)) return 11;
  return character === " " ? 1 : 8;
});

/** Past the alphabets come CJK and the halves of emoji, which take about a token each. */
const weightOf = (code: number): number =>
  code < 128 ? ASCII_WEIGHTS[code]! : code < 0x2000 ? 6 : 16;

export function textTokens(text: string): number {
  let weight = 0;
  for (let at = 0; at < text.length; at++) weight += weightOf(text.charCodeAt(at));
  return Math.ceil(weight / 16);
}

/** As much of a text's start as `tokens` holds. */
export function startOf(text: string, tokens: number): string {
  let left = Math.floor(tokens) * 16;
  let end = 0;
  while (end < text.length && (left -= weightOf(text.charCodeAt(end))) >= 0) end++;
  // Providers refuse half of a surrogate pair.
  const isSplit = end < text.length && (text.charCodeAt(end - 1) & 0xfc00) === 0xd800;
  return text.slice(0, isSplit ? end - 1 : end);
}

export function partTokens(part: UserPart | AssistantPart): number {
  switch (part.type) {
    case "text":
      return textTokens(part.text);
    case "thought":
      return textTokens(part.thought);
    case "tool_call":
      return 2 * FRAME_TOKENS + textTokens(part.name) + textTokens(part.args);
    case "tool_output":
      return FRAME_TOKENS + textTokens(part.modelText) + part.images.length * IMAGE_TOKENS;
    case "image":
      return IMAGE_TOKENS;
    case "audio":
      return Math.ceil(part.source.data.length / 1000);
    case "document": {
      const { source } = part;
      if (source.type === "text_document_source") return textTokens(source.data);
      // A file's size says little of its pages, so this errs low and leaves the rest to the provider.
      const bySize = "data" in source ? Math.ceil(source.data.length / 200) : 0;
      return Math.min(IMAGE_TOKENS + bySize, MAX_DOCUMENT_TOKENS);
    }
  }
}

export function sum<Item>(items: readonly Item[], count: (item: Item) => number): number {
  return items.reduce((total, item) => total + count(item), 0);
}

export function messageTokens({ role, content }: Message): number {
  return FRAME_TOKENS + (role === "system" ? partTokens(content) : sum(content, partTokens));
}

const schemaSizes = new WeakMap<object, number>();

function schemaTokens(schema: object): number {
  let tokens = schemaSizes.get(schema);
  if (tokens === undefined) schemaSizes.set(schema, (tokens = textTokens(JSON.stringify(schema))));
  return tokens;
}

/** What a request has besides its messages. */
export function overheadTokens(tools: readonly ToolSpec[], format: Format | undefined): number {
  const ofFormat = format
    ? Math.max(schemaTokens(format.schema), textTokens(format.formattingInstructions ?? ""))
    : 0;
  const ofTool = ({ name, description, parameters }: ToolSpec): number =>
    2 * FRAME_TOKENS + textTokens(name) + textTokens(description) + schemaTokens(parameters);
  return ofFormat + sum(tools, ofTool);
}

// The shorter forms of a tool's output. Each tells the model what is missing.
import { ToolOutput } from "../../messages/tool-output";
import { FRAME_TOKENS, IMAGE_TOKENS, partTokens, startOf, textTokens } from "./estimate";

const CLEARED = "[This old result was removed to save space.]";
const CLEARED_TOKENS = FRAME_TOKENS + textTokens(CLEARED);

const clipNotice = (what: string): string =>
  `\n[The tool ran, but its result was cut here to fit. Left out: ${what}. Ask for less to see more.]`;

/** The least that a clipped output takes, which is its notice. */
export const MIN_CLIPPED_TOKENS =
  FRAME_TOKENS + textTokens(clipNotice("1000000 characters and 100 images"));

export function clearedTokens(output: ToolOutput): number {
  return Math.min(partTokens(output), CLEARED_TOKENS);
}

export function cleared(output: ToolOutput): ToolOutput {
  const { id, name, error } = output;
  if (partTokens(output) <= CLEARED_TOKENS) return output;
  return new ToolOutput({ id, name, error, result: CLEARED });
}

export function clipped(output: ToolOutput, tokens: number): ToolOutput {
  if (partTokens(output) <= tokens) return output;
  const { id, name, error, modelText, images } = output;
  const room = Math.max(tokens - MIN_CLIPPED_TOKENS, 0);
  const start = startOf(modelText, room);
  const shown = images.slice(0, Math.floor((room - textTokens(start)) / IMAGE_TOKENS));
  const lost = [
    start.length < modelText.length && `${modelText.length - start.length} characters`,
    shown.length < images.length && `${images.length - shown.length} images`,
  ];
  const text = start + clipNotice(lost.filter(Boolean).join(" and "));
  return new ToolOutput({ id, name, error, result: shown.length ? [text, ...shown] : text });
}

/** The largest size that all items can be held to, so that together they fit. Small ones leave their share to the rest. */
export function fairShare(sizes: readonly number[], room: number): number {
  let left = room;
  for (const [position, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - position));
    if (size > share) return share;
    left -= size;
  }
  return Math.floor(room);
}

import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { llm } from "toolscope";
import { isRecord } from "toolscope/integration";
import { holdsRounded } from "../numbers";
import { isString } from "../values";

type Part = string | llm.Image;

/** What a remote tool returns: its structured content, or its text, or a list of text and images. */
export function toResult({ content, structuredContent }: CallToolResult): unknown {
  let parts = content.map(toPart);
  if (holdsRounded(structuredContent)) {
    // The text, where it repeats the structured content, still has every digit.
    if (!parts.some((part) => isString(part) && repeats(part, structuredContent)))
      throw new llm.ToolError(
        "The tool ran, but its result holds an integer that is too large to be read exactly. Its server has to send that as a string.",
      );
  } else if (structuredContent !== undefined) {
    parts = parts.filter((part) => !isString(part) || !repeats(part, structuredContent));
    if (parts.length === 0) return structuredContent;
    parts.push(JSON.stringify(structuredContent));
  }
  return parts.every(isString) ? parts.join("\n") || "(no content)" : parts;
}

/** What the server said about a call that failed. */
export function errorText({ content, structuredContent }: CallToolResult): string {
  const text = content.map(toPart).filter(isString).join("\n");
  const structured = holdsRounded(structuredContent)
    ? undefined
    : JSON.stringify(structuredContent);
  return text || (structured ?? "The tool failed, and gave no reason.");
}

function toPart(block: ContentBlock): Part {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
      return toImage(block.data) ?? leftOut(block.mimeType);
    case "audio":
      return leftOut(block.mimeType);
    case "resource_link":
      return [`Resource ${block.uri}`, block.name, block.description].filter(Boolean).join(": ");
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return `Resource ${resource.uri}:\n${resource.text}`;
      const image = resource.mimeType?.startsWith("image/") ? toImage(resource.blob) : undefined;
      return image ?? `Resource ${resource.uri}: ${leftOut(resource.mimeType)}`;
    }
  }
}

/** Undefined for one that providers would refuse, such as an SVG. */
function toImage(base64: string): llm.Image | undefined {
  try {
    return llm.Image.fromBytes(Buffer.from(base64, "base64"));
  } catch (error) {
    if (error instanceof llm.MediaError) return undefined;
    throw error;
  }
}

function leftOut(mimeType = "binary"): string {
  return `(${mimeType} content, which cannot be shown)`;
}

/** Servers send structured content again as text, either whole or without its one wrapping key. */
function repeats(text: string, structured: unknown): boolean {
  const values = isRecord(structured) ? Object.values(structured) : [];
  const forms = values.length === 1 ? [structured, values[0]] : [structured];
  if (forms.includes(text)) return true;
  try {
    const json = JSON.stringify(JSON.parse(text));
    return forms.some((form) => JSON.stringify(form) === json);
  } catch {
    return false;
  }
}

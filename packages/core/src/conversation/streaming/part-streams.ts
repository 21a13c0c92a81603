import type { PartialAnswer } from "../../formats/partial-answer";
import { PartialJson } from "../../formats/partial-json";
import type { ContentChunk } from "../../messages/chunks";
import type { AssistantPart, Text, Thought, ToolCall } from "../../messages/content";
import type { BaseResponse } from "../base-response";
import { callHeading, indentThought, THOUGHT_HEADING } from "../pretty";
import type { ChunkLog } from "./chunk-log";

interface Deltas<Part> extends AsyncIterable<string> {
  /** Reads to the part's end, and gives the finished part. */
  collect(): Promise<Part>;
}

/** One text part of a reply, as it arrives. */
export interface TextStream extends Deltas<Text> {
  readonly type: "text_stream";
  readonly contentType: "text";
  /** What has been read so far. */
  readonly partialText: string;
}

/** One thought of a reply, as it arrives. */
export interface ThoughtStream extends Deltas<Thought> {
  readonly type: "thought_stream";
  readonly contentType: "thought";
  readonly partialThought: string;
}

/** One tool call of a reply, as it arrives. */
export interface ToolCallStream extends Deltas<ToolCall> {
  readonly type: "tool_call_stream";
  readonly contentType: "tool_call";
  readonly toolId: string;
  readonly toolName: string;
  /** The JSON text that has been read so far. For display only: it has not been checked. */
  readonly partialArgs: string;
  /** The arguments so far, as a new frozen object for each delta. For display only: no tool ever gets one. */
  structuredStream(): AsyncIterableIterator<Readonly<Record<string, unknown>>>;
}

/** The deltas of one part of a reply. */
export type PartStream = TextStream | ThoughtStream | ToolCallStream;

const PARTIAL_FIELDS = { text: "partialText", thought: "partialThought", tool_call: "partialArgs" };

const isStart = ({ type }: ContentChunk): boolean => type.endsWith("_start_chunk");
const isEnd = ({ type }: ContentChunk): boolean => type.endsWith("_end_chunk");

/** @param partAt The finished part at an index. */
export function partStreams(
  log: ChunkLog,
  partAt: (index: number) => AssistantPart,
): AsyncIterableIterator<PartStream> {
  let count = 0;
  return log.read((start, startPosition) => {
    if (!isStart(start)) return undefined;
    const index = count++;
    const field = PARTIAL_FIELDS[start.contentType];
    let readTo = startPosition;
    const read = <Item>(
      convert: (delta: string) => Item | undefined,
    ): AsyncIterableIterator<Item> =>
      log.read(
        (chunk, position) => {
          if (!("delta" in chunk)) return undefined;
          if (position > readTo) stream[field] += chunk.delta;
          readTo = Math.max(readTo, position);
          return convert(chunk.delta);
        },
        startPosition + 1,
        isEnd,
      );
    const deltas = (): AsyncIterableIterator<string> => read((delta) => delta);
    function structuredStream(): AsyncIterableIterator<object> {
      const json = new PartialJson();
      return read((delta) => (json.write(delta), json.snapshot()));
    }
    const stream: Record<string, string> = {
      type: `${start.contentType}_stream`,
      contentType: start.contentType,
      [field]: "",
    };
    if (start.type === "tool_call_start_chunk")
      Object.assign(stream, { toolId: start.id, toolName: start.name, structuredStream });
    async function collect(): Promise<AssistantPart> {
      for (const reader = deltas(); !(await reader.next()).done;);
      return partAt(index);
    }
    return Object.assign(stream, {
      [Symbol.asyncIterator]: deltas,
      collect,
    }) as unknown as PartStream;
  });
}

/** The answer so far, for each delta of its JSON. */
export function partialAnswers<Partial>(
  log: ChunkLog,
  answer: PartialAnswer,
  reply: BaseResponse<unknown>,
): AsyncIterableIterator<Partial> {
  return log.read(
    (chunk) => {
      if (chunk.type === "text_start_chunk") answer.startPart(chunk.commentary);
      return chunk.type === "text_chunk" ? (answer.read(chunk.delta) as Partial) : undefined;
    },
    0,
    undefined,
    () => (reply.finishReason ? undefined : (answer.finish(reply.content) as Partial)),
  );
}

/** Pieces that add up to `pretty()`. */
export function prettyPieces(log: ChunkLog): AsyncIterableIterator<string> {
  let hasArguments = false;
  return log.read((chunk, position) => {
    const gap = position > 0 ? "\n\n" : "";
    switch (chunk.type) {
      case "text_start_chunk":
        return gap || undefined;
      case "thought_start_chunk":
        return gap + THOUGHT_HEADING;
      case "tool_call_start_chunk":
        hasArguments = false;
        return gap + callHeading(chunk.name);
      case "thought_chunk":
        return indentThought(chunk.delta);
      case "tool_call_chunk":
        hasArguments ||= chunk.delta.trim() !== "";
        return chunk.delta;
      case "tool_call_end_chunk":
        return hasArguments ? undefined : "{}";
      default:
        return "delta" in chunk ? chunk.delta : undefined;
    }
  });
}

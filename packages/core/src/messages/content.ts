/** Text from the user or the model. */
export interface Text {
  readonly type: "text";
  readonly text: string;
  /** Set on what the provider marks as a remark on the way to the answer. It is never read as one. */
  readonly commentary?: true;
}

/** The model's request to run a tool. Nothing in it has been checked yet. */
export interface ToolCall {
  readonly type: "tool_call";
  readonly id: string;
  readonly name: string;
  /** The arguments, as JSON text. */
  readonly args: string;
  /** Set when the reply ended early, and the model may not have finished this call. Such a call never runs. */
  readonly cutOff?: true;
}

/** What the model was thinking, or a summary of it. */
export interface Thought {
  readonly type: "thought";
  readonly thought: string;
}

/** A part of a reply. */
export type AssistantPart = Text | ToolCall | Thought;

/** The tool through which a model gives a structured answer. Its calls become text. */
export const ANSWER_TOOL = "__mirascope_formatted_output_tool__";

/** How a model is held to a format: by the provider, through a tool, by being asked for JSON, or not at all. */
export type FormattingMode = "strict" | "tool" | "json" | "parser";

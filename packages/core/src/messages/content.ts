/** Text from the user or the model. */
export interface Text {
  readonly type: "text";
  readonly text: string;
}

/** The model's request to run a tool. Nothing in it has been checked yet. */
export interface ToolCall {
  readonly type: "tool_call";
  readonly id: string;
  readonly name: string;
  /** The arguments, as JSON text. */
  readonly args: string;
  /** Set when the reply ended before the model finished this call. Such a call never runs. */
  readonly cutOff?: true;
}

/** What the model was thinking, or a summary of it. */
export interface Thought {
  readonly type: "thought";
  readonly thought: string;
}

export type AssistantPart = Text | ToolCall | Thought;

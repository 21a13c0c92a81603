/** A part of a sub-agent's reply, as a `data-sub-agent` part has it. */
export type SubAgentData = { readonly parentToolCallId: string } & (
  | { readonly type: "text" | "reasoning"; readonly text: string }
  | ({ readonly type: "tool"; readonly toolName: string; readonly input: unknown } & (
      | { readonly state: "input-available" }
      | {
          readonly state: "output-available";
          readonly output: unknown;
          readonly preliminary?: true;
        }
      | { readonly state: "output-error"; readonly errorText: string }
    ))
);

interface OfCall {
  readonly toolCallId: string;
  /** It keeps a client's `onToolCall` from firing. */
  readonly providerExecuted?: boolean | undefined;
}

/** The chunks that are sent. Client 6 fails on any that only 7 knows. */
export type UIChunk =
  | { readonly type: "start"; readonly messageId: string }
  | { readonly type: "start-step" | "finish-step" | "abort" }
  | { readonly type: "finish"; readonly finishReason: string }
  | { readonly type: "message-metadata"; readonly messageMetadata: object }
  | { readonly type: "error"; readonly errorText: string }
  | { readonly type: `${"text" | "reasoning"}-${"start" | "end"}`; readonly id: string }
  | { readonly type: "text-delta" | "reasoning-delta"; readonly id: string; readonly delta: string }
  | { readonly type: "data-sub-agent"; readonly id: string; readonly data: SubAgentData }
  | { readonly type: "data-retry"; readonly id: string; readonly data: object }
  | (OfCall &
      (
        | { readonly type: "tool-input-start"; readonly toolName: string }
        | { readonly type: "tool-input-delta"; readonly inputTextDelta: string }
        | {
            readonly type: "tool-input-available";
            readonly toolName: string;
            readonly input: unknown;
          }
        | { readonly type: "tool-approval-request"; readonly approvalId: string }
        | {
            readonly type: "tool-output-available";
            readonly output: unknown;
            readonly preliminary?: true;
          }
        | { readonly type: "tool-output-error"; readonly errorText: string }
        | { readonly type: "tool-output-denied" }
      ));

import type { Call } from "../../log/exchange";
import type { Part } from "../encoder";
import { parsedOrText } from "../fields";
import type { SubAgentData, UIChunk } from "./chunks";

// A data part is sent whole each time, so a text is sent again only once it has grown by this share.
const GROWTH = 1 / 16;

type CallState<Data = SubAgentData> = Data extends { state: string }
  ? Omit<Data, "type" | "toolName" | "input" | "parentToolCallId">
  : never;

/** Shows what sub-agents do as data parts, since the protocol has no other place for it. */
export class SubAgentParts {
  /** How much of each text has been sent. */
  readonly #lengths = new WeakMap<Part, number>();

  constructor(private readonly emit: (chunk: UIChunk) => void) {}

  showText(part: Part, isWhole: boolean): void {
    const { id, kind, reply, text } = part;
    const sent = this.#lengths.get(part) ?? 0;
    if (kind === "tool_call" || text.length <= sent * (isWhole ? 1 : 1 + GROWTH)) return;
    this.#lengths.set(part, text.length);
    const type = kind === "text" ? kind : "reasoning";
    this.emit({
      type: "data-sub-agent",
      id,
      data: { parentToolCallId: reply.parent!, type, text },
    });
  }

  showCall({ id, parent, toolCall }: Call, state: CallState): void {
    const call = { toolName: toolCall.name, input: parsedOrText(toolCall.args), ...state };
    const data = { parentToolCallId: parent!.id, type: "tool", ...call } as const;
    this.emit({ type: "data-sub-agent", id, data });
  }
}

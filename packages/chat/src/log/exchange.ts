import type { llm } from "toolscope";
import type { ToolRole } from "toolscope/integration";
import {
  type Answer,
  type Approval,
  type EndEntry,
  type Entry,
  partId,
  type PauseEntry,
  type ReplyEntry,
  type SavedOutput,
  type UserEntry,
} from "./form";

/** A tool call, with all that has been stored about it. */
export interface Call {
  readonly id: string;
  readonly replyId: string;
  /** The call of the sub-agent that made it. */
  readonly parent: Call | undefined;
  readonly toolCall: llm.ToolCall;
  readonly role: ToolRole;
  /** The names of the writes that have started in it, its own included. */
  readonly writes: Set<string>;
  approval?: Approval;
  answer?: Answer;
  output?: SavedOutput;
}

/** One user message and all that followed it, across any pauses. */
export class Exchange {
  /** Those after the user's message. */
  readonly entries: Entry[] = [];
  /** By id, in the order of their replies. */
  readonly calls = new Map<string, Call>();
  /** The latest pause, also once it has been answered. */
  pause: PauseEntry | undefined;
  status: EndEntry["status"] | "running" | "paused" = "running";
  end: EndEntry | undefined;
  readonly #latestReplies = new Map<string | undefined, ReplyEntry>();

  constructor(readonly user: UserEntry) {}

  /** The calls that the user, or the browser, has to answer before it can go on. */
  get waiting(): Call[] {
    return this.status === "paused" ? this.asked.filter(({ answer }) => !answer) : [];
  }

  /** The calls of its latest pause. */
  get asked(): Call[] {
    return this.pause?.approvals.map(({ call }) => this.calls.get(call)!) ?? [];
  }

  /** @param parent The id of a sub-agent's call, or undefined for the agent's own replies. */
  latestReply(parent?: string): ReplyEntry | undefined {
    return this.#latestReplies.get(parent);
  }

  callsOf({ id, message }: ReplyEntry): Call[] {
    return message.content.flatMap((_, position) => this.calls.get(partId(id, position)) ?? []);
  }

  add(entry: Entry): void {
    this.entries.push(entry);
    switch (entry.type) {
      case "reply":
        return this.#addReply(entry);
      case "write":
        for (let call = this.calls.get(entry.call); call; call = call.parent)
          call.writes.add(entry.name);
        return;
      case "output":
        this.calls.get(entry.call)!.output = entry.output;
        return;
      case "pause":
        [this.pause, this.status] = [entry, "paused"];
        for (const approval of entry.approvals) this.calls.get(approval.call)!.approval = approval;
        return;
      case "answer":
        this.asked.find(({ approval }) => approval!.id === entry.answer.id)!.answer = entry.answer;
        this.status = "running";
        return;
      case "end":
        [this.end, this.status] = [entry, entry.status];
    }
  }

  #addReply(reply: ReplyEntry): void {
    this.#latestReplies.set(reply.parent, reply);
    const parent = reply.parent === undefined ? undefined : this.calls.get(reply.parent);
    let count = 0;
    for (const [position, toolCall] of reply.message.content.entries()) {
      if (toolCall.type !== "tool_call") continue;
      const id = partId(reply.id, position);
      const role = reply.roles[count++]!;
      this.calls.set(id, { id, replyId: reply.id, parent, toolCall, role, writes: new Set() });
    }
  }
}

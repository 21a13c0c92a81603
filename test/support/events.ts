import { llm } from "toolscope";

export async function collect<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Middleware that keeps every event, in `events`. */
export function listening() {
  const events: llm.RunEvent[] = [];
  return { events, middleware: [{ onEvent: (event: llm.RunEvent) => void events.push(event) }] };
}

/** One line for each event but the chunks. */
export function outline(events: readonly llm.RunEvent[]): string[] {
  return events.flatMap((event) => {
    if ("contentType" in event) return [];
    if (event.type === "nested")
      return outline([event.event]).map((line) => `${event.toolCall.name} > ${line}`);
    if (event.type === "run_end") return `run_end ${event.status}`;
    if (event.type === "approval_required") return `approval_required ${event.approval.name}`;
    return "toolCall" in event ? `${event.type} ${event.toolCall.name}` : event.type;
  });
}

/** Throws unless the events are those of whole runs, one after another, at every level. */
export function checkWellFormed(events: readonly llm.RunEvent[]) {
  let isOpen = false;
  let reply: llm.RunEvent[] | undefined;
  let tools = new Map<llm.ToolCall, Map<string, llm.RunEvent[]> | "ended">();
  const closeTool = (toolCall: llm.ToolCall) => {
    for (const inner of (tools.get(toolCall) as Map<string, llm.RunEvent[]>).values())
      checkWellFormed(inner);
    tools.set(toolCall, "ended");
  };
  const openTools = () => [...tools.keys()].filter((each) => tools.get(each) !== "ended");
  const check = (holds: unknown, rule: string) => {
    if (!holds) throw new Error(`${rule}, in:\n${outline(events).join("\n")}`);
  };

  for (const event of events) {
    check(isOpen === (event.type !== "run_start"), `${event.type} has to be inside one run`);
    if (event.type === "run_start") [isOpen, reply, tools] = [true, undefined, new Map()];
    else if (event.type === "run_end") {
      check(event.status === "paused" || openTools().length === 0, "A tool has to end");
      check(!reply || /aborted|failed/.test(event.status), "A reply has to end");
      check(event.status !== "failed" || event.error, "A failure has an error");
      openTools().forEach(closeTool);
      isOpen = false;
    } else if (event.type === "reply_start") {
      check(!reply && openTools().length === 0, "A reply follows the last one's round");
      reply = [];
    } else if ("contentType" in event || event.type === "reply_restart") {
      check(reply, "A chunk belongs to a reply");
      if (event.type === "reply_restart") reply = [];
      else reply!.push(event);
    } else if (event.type === "reply_end") {
      const text = reply?.map((chunk) => (chunk.type === "text_chunk" ? chunk.delta : "")).join("");
      check(text === event.response.text(""), "A reply's chunks add up to it");
      reply = undefined;
    } else if (event.type === "approval_required") check(!reply, "An approval follows its reply");
    else if (event.type === "tool_start") {
      check(!reply && !tools.has(event.toolCall), "A tool starts once, after its reply");
      tools.set(event.toolCall, new Map());
    } else {
      const inner = tools.get(event.toolCall);
      check(inner instanceof Map, `${event.type} belongs to a tool that is open`);
      if (event.type === "tool_end") closeTool(event.toolCall);
      else if (event.type === "nested" && inner instanceof Map)
        inner.set(event.run.id, [...(inner.get(event.run.id) ?? []), event.event]);
    }
  }
  check(!isOpen, "run_end has to come");
}

import { isRecord } from "toolscope/integration";
import { badRequest } from "../../errors";
import { checkDecisions, type Command } from "../../runs/commands";
import { type Fields, listOfObjects, optionalText, text } from "../fields";
import { readUserMessage, type WirePart } from "../files";
import type { Protocol } from "../protocol";

/** Only `resume` and the last messages count. The client's own `tools`, `context` and `state` do not. */
export function readRequest(body: Fields): ReturnType<Protocol["readRequest"]> {
  const runId = optionalText(body.runId, "The body's runId");
  return { chatId: body.threadId, runId, command: commandIn(body) };
}

function commandIn(body: Fields): Command {
  const messages = listOfObjects(body.messages ?? [], "The body's messages");
  const resumed = checkDecisions(
    listOfObjects(body.resume ?? [], "The body's resume").map(decisionIn),
  );
  const last = messages.at(-1);
  if (last?.role === "user") {
    const { content } = last;
    const parts =
      typeof content === "string"
        ? [content]
        : listOfObjects(content, "The last message's content").map(contentIn);
    const message = readUserMessage(last.id, parts);
    return resumed.length > 0
      ? { type: "decide", decisions: resumed, message }
      : { type: "message", message, ifKnown: "compare" };
  }
  const outputs = messages
    .slice(messages.findLastIndex(({ role }) => role === "user") + 1)
    .filter(({ role }) => role === "tool")
    .map(({ toolCallId: id, content, error }) => (error ? { id, error } : { id, output: content }));
  if (resumed.length + outputs.length === 0)
    throw badRequest("The body has no new user message, no resume and no tool result.");
  return { type: "decide", decisions: [...resumed, ...checkDecisions(outputs)] };
}

function decisionIn({ interruptId: id, status, payload }: Fields): object {
  if (status === "cancelled") return { id, approved: false };
  const { approved, reason, editedArgs } = isRecord(payload) ? payload : ({} as Fields);
  // Running the call as it was proposed would not be what the user approved.
  if (editedArgs != null)
    throw badRequest("An approval cannot have editedArgs. Deny it, with the change as its reason.");
  return { id, approved, reason };
}

function contentIn(part: Fields): WirePart {
  if (part.type === "text") return text(part.text, "A text part's text");
  const source = Object(part.source) as Fields;
  const value = text(source.value, "A file's source.value");
  const mediaType =
    optionalText(source.mimeType, "A file's mimeType") ?? `${text(part.type, "A part's type")}/*`;
  return source.type === "data" ? { mediaType, base64: value } : { mediaType, url: value };
}

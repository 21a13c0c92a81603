import { isRecord } from "toolscope/integration";
import { badRequest } from "../../errors";
import { checkDecisions, type Command } from "../../runs/commands";
import { type Fields, listOfObjects, optionalText, text } from "../fields";
import { readUserMessage, type WirePart } from "../files";

/** Only the last message counts. A client can also send that alone, as `message`. */
export function readRequest(body: Fields): { chatId: unknown; command: Command } {
  const { id: chatId, trigger, messageId, messages, message } = body;
  const last: unknown = Array.isArray(messages) ? messages.at(-1) : message;
  if (!isRecord(last) || (last.role !== "user" && last.role !== "assistant"))
    throw badRequest("The body's messages do not end in one of the user or the assistant.");
  const parts = listOfObjects(last.parts, "The last message's parts");
  if (last.role === "assistant")
    return {
      chatId,
      command: { type: "decide", decisions: checkDecisions(parts.flatMap(answerIn)) },
    };

  const isEdit = messageId === last.id;
  const ifKnown = trigger === "regenerate-message" ? "regenerate" : isEdit ? "edit" : "refuse";
  const read = readUserMessage(last.id, parts.flatMap(contentIn));
  return { chatId, command: { type: "message", message: read, ifKnown } };
}

function contentIn(part: Fields): WirePart[] {
  if (part.type === "text") return [text(part.text, "A text part's text")];
  if (part.type !== "file") return [];
  return [
    {
      url: text(part.url, "A file's url"),
      mediaType: text(part.mediaType, "A file's mediaType"),
      name: optionalText(part.filename, "A file's filename"),
    },
  ];
}

function answerIn({ state, toolCallId: id, approval, output, errorText }: Fields): object[] {
  if (state === "output-available") return [{ id, output }];
  if (state === "output-error") return [{ id, error: errorText }];
  if (state !== "approval-responded") return [];
  const { id: approvalId, approved, reason } = Object(approval) as Fields;
  return [{ id: approvalId, approved, reason }];
}

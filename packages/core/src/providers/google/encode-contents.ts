import type { Content, Part } from "@google/genai" with { "resolution-mode": "import" };
import type { Text, ToolCall } from "../../messages/content";
import type { Media } from "../../messages/media";
import { parseExact } from "../../schema/exact-numbers";
import { traitsOf } from "../model-table";
import type { ProviderRequest } from "../provider";
import { HistoryEncoder } from "../shared/history";
import { unsupported } from "../shared/params";

// What Google documents for calls that another model made, which have no signature.
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

export const history = new HistoryEncoder<{ parts: readonly Part[] }>({
  callIds: /^/,
  isRaw: ({ parts }) => Array.isArray(parts),

  user({ content }, { calls, raw }, request): Content[] {
    const ownCalls = raw?.parts.flatMap(({ functionCall }) => functionCall ?? []);
    const nestsImages = traitsOf(request.modelName).richTools;
    const rest: (Text | Media)[] = content.filter((part) => part.type !== "tool_output");
    const outputs = content.filter((part) => part.type === "tool_output");
    // Calls may have no ids on the wire, so their order is what pairs them with results.
    const results = calls.map(({ id, name }, position): Part => {
      const { modelText, images, error } = outputs.find((output) => output.id === id)!;
      if (!nestsImages) rest.push(...images);
      const parts =
        nestsImages && images.length > 0
          ? images.map((image) => ({ inlineData: encodePart(image, request).inlineData }))
          : undefined;
      return {
        functionResponse: {
          id: ownCalls?.[position]?.id,
          name,
          response: error ? { error: modelText } : { output: modelText },
          parts,
        },
      };
    });
    const turns = [results, rest.map((part) => encodePart(part, request))];
    return turns.filter((parts) => parts.length > 0).map((parts) => ({ role: "user", parts }));
  },

  assistant({ parts, calls, raw }): Content[] {
    let position = 0;
    // The raw form was parsed, which rounds a huge number. The call's own text has it as written.
    const asWritten = (part: Part): Part => {
      const call = part.functionCall && calls[position++];
      return call && part.functionCall?.args
        ? { ...part, functionCall: { ...part.functionCall, args: argsOf(call) } }
        : part;
    };
    const wire =
      raw?.parts.filter((part) => part.text !== "" || part.thoughtSignature).map(asWritten) ??
      parts.map((part): Part => {
        if (part.type === "text") return { text: part.text };
        return {
          functionCall: { name: part.name, args: argsOf(part) },
          thoughtSignature: part === calls[0] ? FOREIGN_SIGNATURE : undefined,
        };
      });
    return wire.length > 0 ? [{ role: "model", parts: wire }] : [];
  },
});

function argsOf({ args }: ToolCall): Record<string, unknown> {
  return parseExact(args) as Record<string, unknown>;
}

function encodePart(part: Text | Media, request: ProviderRequest): Part {
  if (part.type === "text") return { text: part.text };
  const { source } = part;
  if ("url" in source)
    return unsupported(request, `${part.type}s by URL`, "Download it, and send its data.");
  if (source.type === "text_document_source") return { text: source.data };
  return {
    inlineData: {
      mimeType: "mimeType" in source ? source.mimeType : source.mediaType,
      data: source.data,
    },
  };
}

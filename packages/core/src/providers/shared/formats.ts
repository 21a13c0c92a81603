import type { ResponseFormatTextConfig } from "openai/resources/responses/responses";
import type { JsonSchema } from "../../schema/json-schema";
import { traitsOf } from "../model-table";
import type { ProviderRequest } from "../provider";
import { type Dialect, DIALECTS } from "./dialects";
import { unsupported } from "./params";
import { type Strictness, type StrictSchema, toSendableSchema } from "./strict-schema";

/** A format's schema in a provider's dialect, or what keeps this model from being held to it. */
export function strictAnswer(
  request: ProviderRequest,
  schema: JsonSchema,
  dialect: Dialect,
): Strictness {
  if (!traitsOf(request.modelName).strictAnswers)
    return { obstacle: "that model has no strict mode" };
  if (dialect === DIALECTS.google && !takesJsonMode(request))
    return { obstacle: "that model cannot combine it with tools" };
  return toSendableSchema(schema, dialect);
}

/** The schema to hold the answer to, in strict mode. Throws if that cannot be done. */
export function strictAnswerOf(
  request: ProviderRequest,
  dialect: Dialect,
): StrictSchema | undefined {
  const { format } = request;
  if (format?.mode !== "strict") return undefined;
  const result = strictAnswer(request, format.schema, dialect);
  if ("schema" in result) return result;
  return unsupported(
    request,
    `the format ${format.name} in strict mode`,
    `The obstacle: ${result.obstacle}. Leave the mode out; answers are validated in every mode.`,
  );
}

/** Gemini before version 3 refuses JSON output beside tools. */
export function takesJsonMode({ modelName, tools, webSearch }: ProviderRequest): boolean {
  return traitsOf(modelName).richTools || (tools.length === 0 && !webSearch);
}

/** What both of OpenAI's protocols say of a format. */
export function openAIFormat(request: ProviderRequest): ResponseFormatTextConfig | undefined {
  const { format, messages } = request;
  const strict = strictAnswerOf(request, DIALECTS.openai);
  if (strict) {
    const { name, description } = format!;
    return { type: "json_schema", name, description, schema: strict.schema, strict: true };
  }
  const [first] = messages;
  // JSON mode is refused beside web search, and unless a message has the word, which custom instructions may not.
  const isAsked =
    format?.mode === "json" && first?.role === "system" && /json/i.test(first.content.text);
  return isAsked && !request.webSearch ? { type: "json_object" } : undefined;
}

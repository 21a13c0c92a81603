import { KEY } from "./chat-server";
import type { Exchange, Turn } from "./vendors";

export const ANSWER_TOOL = "__mirascope_formatted_output_tool__";

/** The schema that a request holds its answer to, in strict mode. */
export const sentSchema = ({ body }: Exchange) =>
  body.response_format?.json_schema?.schema ??
  body.text?.format?.schema ??
  body.output_config?.format?.schema ??
  body.generationConfig?.responseJsonSchema;

function sample(schema: any): unknown {
  if (schema.anyOf) return sample(schema.anyOf[0]);
  if (schema.enum) return schema.enum[0];
  if (schema.items) return [sample(schema.items)];
  if (schema.type === "object")
    return Object.fromEntries(
      Object.entries(schema.properties ?? {}).map(([name, each]) => [name, sample(each)]),
    );
  return /number|integer/.test(schema.type) ? 4 : schema.type === "boolean" || "text";
}

/** Calls the first tool that is offered, and then answers in the format that is asked for. */
export function obligingModel(exchange: Exchange): Turn {
  const { tools, results } = exchange;
  const next = results.length > 0 ? tools.find(({ name }) => name === ANSWER_TOOL) : tools[0];
  if (next) return { calls: [[next.name, sample(next.schema)]] };
  const schema = sentSchema(exchange);
  return { text: schema ? JSON.stringify(sample(schema)) : "An answer." };
}

/** Points every server that the docs and examples name at one loopback server. */
export function environmentFor(origin: string): Record<string, string> {
  const keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "RELAY_KEY", "TEAM_KEY"];
  const urls = [
    "OPENAI_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "OLLAMA_BASE_URL",
    "RELAY_URL",
    "VLLM_URL",
    "MLX_URL",
  ];
  return Object.fromEntries([
    ...keys.map((name) => [name, KEY]),
    ...urls.map((name) => [name, origin]),
  ]);
}

import type {
  Content,
  FunctionCallingConfigMode,
  FunctionDeclaration,
  GenerationConfig,
  ThinkingConfig,
  ThinkingLevel,
  Tool,
  ToolConfig,
} from "@google/genai" with { "resolution-mode": "import" };
import { type Body, listOf, withItem, writeBody } from "../http/body";
import { fitLevel, type Traits, traitsOf } from "../model-table";
import type { Params, ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { DIALECTS } from "../shared/dialects";
import { strictAnswerOf, takesJsonMode } from "../shared/formats";
import { systemTexts } from "../shared/history";
import { BUDGET_SHARES, DEFAULT_MAX_TOKENS, paramsWithout, unsupported } from "../shared/params";
import { toStrictSchema } from "../shared/strict-schema";
import { cannotBeStrict, strictSchemaOf, ToolEncoder } from "../shared/tools";
import { history } from "./encode-contents";

const WEB_SEARCH = JSON.stringify({ googleSearch: {} } satisfies Tool);

const LEVEL_NAMES = {
  default: undefined,
  none: "MINIMAL",
  minimal: "MINIMAL",
  low: "LOW",
  medium: "MEDIUM",
  high: "HIGH",
  max: "HIGH",
};

interface Fields {
  systemInstruction?: Content | undefined;
  toolConfig?: ToolConfig | undefined;
  generationConfig: GenerationConfig;
}

export class GeminiEncoder {
  readonly #tools = new ToolEncoder(
    ({ name, description }, parametersJsonSchema): FunctionDeclaration => ({
      name,
      description,
      parametersJsonSchema,
    }),
  );

  constructor(private readonly connection: Connection) {}

  encode(request: ProviderRequest): Body {
    const traits = traitsOf(request.modelName);
    // Gemini takes only a subset of JSON Schema, so that is sent even where the tool is not strict.
    const declarations = this.#tools.list(request, (tool) => {
      const subset = toStrictSchema(tool.parameters, DIALECTS.google);
      return "schema" in subset ? subset : undefined;
    });
    const tools =
      declarations.length > 0 ? ['{"functionDeclarations":[', ...declarations, "]}"] : [];
    if (request.webSearch && tools.length > 0 && !traits.richTools)
      unsupported(
        request,
        "web search beside other tools",
        "Use Gemini 3 or later, or only one of the two.",
      );

    const params = paramsWithout(request, [traits.thinking === "none" && "thinking"]);
    const system = systemTexts(request);
    const fields: Fields = {
      systemInstruction:
        system.length > 0 ? { parts: system.map((text) => ({ text })) } : undefined,
      toolConfig: declarations.length > 0 ? this.#toolConfig(request) : undefined,
      generationConfig: {
        temperature: params.temperature,
        topP: params.topP,
        topK: params.topK,
        seed: params.seed,
        maxOutputTokens: params.maxTokens,
        stopSequences: params.stopSequences && [...params.stopSequences],
        thinkingConfig: thinkingConfig(params, traits),
        ...answerConfig(request),
      },
    };
    return writeBody(fields, this.connection.extras(request), {
      contents: listOf(history.encode(request)),
      tools: request.webSearch ? withItem(tools, WEB_SEARCH) : tools,
    });
  }

  /** Strictness is a mode of the whole request here, so it is used only where a tool insists. */
  #toolConfig(request: ProviderRequest): ToolConfig | undefined {
    const { toolChoice, tools, webSearch } = request;
    const insisting = tools.filter(
      (tool) => tool.strict && strictSchemaOf(tool, DIALECTS.google, this.connection, request),
    );
    const refusing = tools.find(({ strict }) => strict === false);
    if (insisting[0] && refusing)
      cannotBeStrict(
        insisting[0],
        request,
        `that would bind "${refusing.name}" too, which has strict: false`,
      );

    const isFree = toolChoice === undefined || toolChoice === "auto";
    const mode =
      toolChoice === "none"
        ? "NONE"
        : !isFree
          ? "ANY"
          : insisting.length > 0 || webSearch
            ? "VALIDATED"
            : undefined;
    if (mode === undefined) return undefined;
    return {
      functionCallingConfig: {
        mode: mode as FunctionCallingConfigMode,
        allowedFunctionNames: typeof toolChoice === "object" ? [toolChoice.name] : undefined,
      },
      includeServerSideToolInvocations: webSearch || undefined,
    };
  }
}

function answerConfig(request: ProviderRequest): GenerationConfig {
  const strict = strictAnswerOf(request, DIALECTS.google);
  if (!strict && request.format?.mode !== "json") return {};
  if (!takesJsonMode(request))
    unsupported(request, "JSON mode beside tools", "Leave the mode out, or use Gemini 3 or later.");
  return { responseMimeType: "application/json", responseJsonSchema: strict?.schema };
}

function thinkingConfig(
  { thinking, maxTokens = DEFAULT_MAX_TOKENS }: Params,
  traits: Traits,
): ThinkingConfig | undefined {
  if (!thinking) return undefined;
  const { includeThoughts } = thinking;
  const level = fitLevel(thinking.level, traits);
  if (traits.thinking === "budget") {
    if (level === "none" || level === "default")
      return { includeThoughts, thinkingBudget: level === "none" ? 0 : -1 };
    const [least, most] = traits.budget;
    const share = Math.floor(maxTokens * BUDGET_SHARES[level]);
    return { includeThoughts, thinkingBudget: Math.min(Math.max(share, least), most) };
  }
  return { includeThoughts, thinkingLevel: LEVEL_NAMES[level] as ThinkingLevel | undefined };
}

import type {
  ChatCompletionFunctionTool,
  ChatCompletionToolChoiceOption,
} from "openai/resources/chat/completions";
import { FeatureNotSupportedError } from "../../errors";
import type { Message } from "../../messages/message";
import type { ProviderRequest, ToolSpec } from "../provider";
import { encodeMessage } from "./encode-messages";
import { encodeParams } from "./encode-params";
import { toStrictSchema } from "./strict-schema";

/** Writes request bodies. Tools and messages never change, so each is encoded only once. */
export class RequestEncoder {
  readonly #tools = new WeakMap<ToolSpec, string>();
  readonly #ownMessages = new WeakMap<Message, string>();
  readonly #otherMessages = new WeakMap<Message, string>();

  constructor(
    private readonly providerId: string,
    private readonly supportsStrict: boolean,
  ) {}

  encode({ modelId, modelName, params, messages, tools, toolChoice }: ProviderRequest): string {
    if (modelName.endsWith(":responses")) {
      throw new FeatureNotSupportedError(
        `Model "${modelId}" asks for the Responses API, but this provider speaks Chat Completions. Remove ":responses".`,
        "responses API",
        this.providerId,
        modelId,
      );
    }
    const head = encodeParams(modelName.replace(/:completions$/, ""), params);
    const history = messages.map((message) => this.#message(message, modelId)).join();
    const offered = tools.map((tool) => this.#tool(tool, modelId)).join();
    const choice: ChatCompletionToolChoiceOption | undefined =
      typeof toolChoice === "object"
        ? { type: "function", function: { name: toolChoice.name } }
        : toolChoice;
    const steering = choice === undefined ? "" : `,"tool_choice":${JSON.stringify(choice)}`;
    return `${head},"messages":[${history}]${offered && `,"tools":[${offered}]${steering}`}}`;
  }

  #message(message: Message, modelId: string): string {
    const isOwn =
      message.role === "assistant" &&
      message.modelId === modelId &&
      message.providerId === this.providerId;
    const cache = isOwn ? this.#ownMessages : this.#otherMessages;
    let json = cache.get(message);
    if (json === undefined) {
      json = encodeMessage(message, isOwn, (feature, remedy) => {
        throw new FeatureNotSupportedError(
          `Model "${modelId}" cannot be sent ${feature} over Chat Completions. ${remedy}`,
          feature,
          this.providerId,
          modelId,
        );
      });
      // Middleware may pass messages of its own, and edit them between requests.
      if (Object.isFrozen(message)) cache.set(message, json);
    }
    return json;
  }

  #tool(tool: ToolSpec, modelId: string): string {
    let json = this.#tools.get(tool);
    if (json === undefined) this.#tools.set(tool, (json = this.#encodeTool(tool, modelId)));
    return json;
  }

  #encodeTool({ name, description, parameters, strict }: ToolSpec, modelId: string): string {
    const wire: ChatCompletionFunctionTool = {
      type: "function",
      // False is spelled out: relays that translate to the Responses API read absence as true.
      function: { name, description, parameters, strict: this.supportsStrict ? false : undefined },
    };
    if (strict === false) return JSON.stringify(wire);

    const result = this.supportsStrict
      ? toStrictSchema(parameters)
      : { obstacle: "the provider is registered with supportsStrict: false" };
    if ("schema" in result)
      Object.assign(wire.function, { parameters: result.schema, strict: true });
    else if (strict) {
      throw new FeatureNotSupportedError(
        `Tool "${name}" cannot be strict on model "${modelId}": ${result.obstacle}. Change that, ` +
          "or remove strict: true; arguments are validated either way.",
        "strict tools",
        this.providerId,
        modelId,
      );
    }
    return JSON.stringify(wire);
  }
}

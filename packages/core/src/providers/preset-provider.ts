import type { FormattingMode } from "../messages/content";
import type { JsonSchema } from "../schema/json-schema";
import { traitsOf } from "./model-table";
import type { Preset, ProtocolName } from "./presets";
import type { Emit, Provider, ProviderOptions, ProviderRequest } from "./provider";
import type { Connection } from "./shared/connection";
import { DIALECTS } from "./shared/dialects";
import { strictAnswer } from "./shared/formats";
import { unsupported } from "./shared/params";

// Loaded on first use, so that an app pays only for the protocols that it speaks.
const LOADERS: Record<ProtocolName, (connection: Connection) => Promise<Provider["send"]>> = {
  chat: async (connection) => (await import("./openai-chat")).openAIChat(connection),
  responses: async (connection) => (await import("./openai-responses")).openAIResponses(connection),
  anthropic: async (connection) => (await import("./anthropic")).anthropicMessages(connection),
  google: async (connection) => (await import("./google")).gemini(connection),
};

/** A vendor or relay, reached through one of the built-in protocols. */
export class PresetProvider implements Provider {
  readonly #preset: Preset;
  readonly #options: ProviderOptions;
  readonly #loaded: Partial<Record<ProtocolName, Provider["send"]>> = {};

  constructor(
    readonly id: string,
    preset: Preset,
    options: ProviderOptions,
  ) {
    this.#preset = preset;
    this.#options = options;
  }

  formattingModes(given: ProviderRequest, schema: JsonSchema): readonly FormattingMode[] {
    const { protocol, supportsStrict = true, strictAnswers = /^/ } = this.#preset;
    const [request] = withoutSuffix(given);
    const dialect =
      protocol === "anthropic" || protocol === "google" ? DIALECTS[protocol] : DIALECTS.openai;
    const isOffered =
      this.#options.supportsStrict ?? (supportsStrict && strictAnswers.test(request.modelName));
    return isOffered && "schema" in strictAnswer(request, schema, dialect)
      ? ["strict", "tool"]
      : ["tool"];
  }

  async send(given: ProviderRequest, emit: Emit): Promise<void> {
    const [request, suffix] = withoutSuffix(given);
    const name = this.#protocolFor(request, suffix);
    if (this.id.startsWith("openai"))
      void emit({
        type: "model_name_chunk",
        name: `${request.modelName}:${name === "chat" ? "completions" : name}`,
      });
    if (!this.#loaded[name]) {
      const { Connection } = await import("./shared/connection");
      const send = await LOADERS[name](new Connection(this.id, this.#preset, this.#options));
      this.#loaded[name] ??= send;
    }
    // Returning a promise from an async function would cost two more.
    await this.#loaded[name](request, emit);
  }

  #protocolFor(request: ProviderRequest, suffix: string | undefined): ProtocolName {
    const { protocol, alsoChat, scope } = this.#preset;
    if (suffix !== undefined) {
      const asked = suffix === "completions" ? "chat" : "responses";
      if (asked === protocol || alsoChat) return asked;
      const remedy = "Remove that suffix, or register the provider for that API.";
      unsupported(request, `the :${suffix} API`, remedy);
    }
    if (!alsoChat) return protocol;

    const hasAudio = request.messages.some(
      (message) => message.role === "user" && message.content.some(({ type }) => type === "audio"),
    );
    // The OpenAI provider under another scope points at a relay, and most relays speak only Chat Completions.
    const isRelay = this.id === "openai" && !request.modelId.startsWith(scope);
    return hasAudio || isRelay || traitsOf(request.modelName).chatOnly ? "chat" : protocol;
  }
}

function withoutSuffix(request: ProviderRequest): [request: ProviderRequest, suffix?: string] {
  const colon = request.modelName.lastIndexOf(":");
  const suffix = request.modelName.slice(colon + 1);
  return colon >= 0 && (suffix === "completions" || suffix === "responses")
    ? [{ ...request, modelName: request.modelName.slice(0, colon) }, suffix]
    : [request];
}

import type { Chunk } from "../../messages/chunks";
import type { Endpoint } from "../http/endpoint";
import type { Provider, ProviderOptions, ProviderRequest } from "../provider";
import { decodeCompletion } from "./decode";
import { RequestEncoder } from "./encode";
import { createEndpoint, type Environment, readEnvironment } from "./endpoint";
import { readCompletion } from "./errors";

/** OpenAI's Chat Completions protocol, which most relays and local servers speak too. */
export class OpenAIChat implements Provider {
  readonly #id: string;
  readonly #options: ProviderOptions;
  readonly #encoder: RequestEncoder;
  #current: { readonly env: Environment; readonly endpoint: Endpoint } | undefined;

  constructor(id: string, options: ProviderOptions) {
    this.#id = id;
    this.#options = options;
    this.#encoder = new RequestEncoder(id, options.supportsStrict ?? true);
  }

  async send(request: ProviderRequest, emit: (chunk: Chunk) => void): Promise<void> {
    const body = this.#encoder.encode(request);
    const endpoint = this.#endpoint();
    const completion = readCompletion(
      endpoint,
      request.modelId,
      await endpoint.post(body, request),
    );
    decodeCompletion(completion, request.params.maxTokens, emit);
  }

  /** Follows the environment, which apps often load or change after their first import. */
  #endpoint(): Endpoint {
    const env = readEnvironment();
    const known = this.#current;
    if (known && known.env.apiKey === env.apiKey && known.env.baseUrl === env.baseUrl) {
      return known.endpoint;
    }
    this.#current = { env, endpoint: createEndpoint(this.#id, this.#options, env) };
    return this.#current.endpoint;
  }
}

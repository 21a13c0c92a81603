import { MissingAPIKeyError, UsageError } from "../../errors";
import { Endpoint } from "../http/endpoint";
import type { ProviderOptions } from "../provider";

const OPENAI_BASE_URL = "https://api.openai.com/v1";

/** The settings that come from the environment. */
export interface Environment {
  readonly apiKey: string | undefined;
  readonly baseUrl: string | undefined;
}

export function readEnvironment(): Environment {
  const env = globalThis.process?.env;
  return { apiKey: env?.OPENAI_API_KEY, baseUrl: env?.OPENAI_BASE_URL };
}

export function createEndpoint(id: string, options: ProviderOptions, env: Environment): Endpoint {
  const defaultBase = env.baseUrl?.trim() || OPENAI_BASE_URL;
  const url = chatUrl(id, options.baseUrl || defaultBase);
  // The key in the environment is meant for the host that the environment names.
  const mayUseEnvKey = URL.canParse(defaultBase) && new URL(defaultBase).origin === url.origin;

  const apiKey = options.apiKey?.trim() || (mayUseEnvKey ? env.apiKey?.trim() : undefined);
  if (apiKey) return new Endpoint(id, url, { authorization: `Bearer ${apiKey}` }, options);
  const needsNoKey =
    options.baseUrl && !("apiKey" in options) && url.origin !== new URL(OPENAI_BASE_URL).origin;
  if (needsNoKey) return new Endpoint(id, url, {}, options);
  throw new MissingAPIKeyError(id, mayUseEnvKey ? "OPENAI_API_KEY" : null);
}

function chatUrl(id: string, baseUrl: string): URL {
  if (!/^\s*https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new UsageError(
      `The base URL of provider "${id}" is not an http or https URL. Set baseUrl or ` +
        `OPENAI_BASE_URL to an address such as ${OPENAI_BASE_URL}.`,
    );
  }
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/chat/completions`;
  return url;
}

import { inspect } from "node:util";
import { describe, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { useChatServer } from "../../../test/support/chat-server";

const server = useChatServer();
const SECRET = 'CANARY/9f+"é x7Qz41';
const ASCII = SECRET.replace("é ", "");
const base64 = (text: string) => Buffer.from(text).toString("base64");
const shown = (error: unknown) =>
  inspect(error, { depth: null, showHidden: true }) + JSON.stringify(error);

function modelWith(options: llm.ProviderOptions, params?: llm.Params) {
  llm.registerProvider("openai:completions", {
    scope: "mock/",
    baseUrl: server.baseUrl,
    maxRetries: 0,
    ...options,
  });
  return new llm.Model("mock/model", params);
}
async function failure(model: llm.Model, status: number, text: string) {
  server.script((_request, reply) =>
    reply.writeHead(status, { "x-request-id": encodeURI(text) }).end(text),
  );
  return model.call("Hi").catch((error) => error);
}
const withLogin = (login: string) => server.baseUrl.replace("//", `//${login}@`);

describe.each<[string, string, () => llm.Model]>([
  ["a key", ASCII, () => modelWith({ apiKey: ASCII })],
  [
    "a URL's password",
    SECRET,
    () => modelWith({ baseUrl: withLogin(`me:${encodeURIComponent(SECRET)}`) }),
  ],
  ["a URL's user", SECRET, () => modelWith({ baseUrl: withLogin(encodeURIComponent(SECRET)) })],
  [
    "a query",
    SECRET,
    () => modelWith({ baseUrl: `${server.baseUrl}?code=${encodeURIComponent(SECRET)}` }),
  ],
  ["a path", "CANARY9fx7Qz41", () => modelWith({ baseUrl: `${server.baseUrl}/CANARY9fx7Qz41` })],
  [
    "a Basic header",
    SECRET,
    () => modelWith({ headers: { authorization: `Basic ${base64(`me:${SECRET}`)}` } }),
  ],
  ["a cookie", ASCII, () => modelWith({ headers: { cookie: `theme=dark; sid=${ASCII}` } })],
  [
    "the provider's extraBody",
    SECRET,
    () => modelWith({ extraBody: { credentials: [{ pin: SECRET }] } }),
  ],
  [
    "the params' extraBody",
    "CANARY9fx7Qz41",
    () => modelWith({}, { extraBody: { upstream: "CANARY9fx7Qz41" } }),
  ],
])("a credential in %s", (_place, secret, model) => {
  test.each<[string, (text: string) => string]>([
    ["as it is", (text) => text],
    ["in JSON", (text) => JSON.stringify(JSON.stringify(text)).replaceAll("/", "\\/")],
    ["in a URL", encodeURIComponent],
    ["in base64", base64],
    ["cut short", (text) => `${text.slice(0, 10)}...`],
    ["where the quote is cut", (text) => `${"-".repeat(491)}${text}`],
  ])("is in no error when it comes back %s", async (_form, echo) => {
    for (const status of [200, 422]) {
      const error = await failure(model(), status, `No: ${echo(secret)}`);
      expect(error.message).toContain("No: ");
      expect(shown(error)).not.toMatch(/CANAR|x7Qz|Q0FOQV/);
    }
  });
});

test("fetch's own complaint about a URL with a login does not quote it", async () => {
  const error = await modelWith({ fetch, baseUrl: withLogin("me:pw") })
    .call("Hi")
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(llm.ConnectionError);
  expect(shown(error)).not.toContain("me:pw");
});

test("a base URL whose password is badly escaped is refused without being quoted", async () => {
  const error = await modelWith({
    baseUrl: `${new URL(server.baseUrl).origin}#CANARY@127.0.0.1/v1`,
  })
    .call("Hi")
    .catch((thrown) => thrown);
  expect(error.message).toMatch(/^(?!.*CANARY).*encodeURIComponent/);
});

test("the failures of a retry hold no extraBody", async () => {
  const params = { extraBody: { api_key: SECRET } };
  const model = llm.retryModel(modelWith({}, params), {
    maxRetries: 0,
    fallbackModels: [new llm.Model("mock/other", params)],
  });
  const error = await failure(model, 500, "Down.");
  expect(error.failures).toHaveLength(2);
  expect(shown(error)).not.toContain("CANARY");
});

test("what is no credential stays readable", async () => {
  const model = modelWith({
    baseUrl: `${server.baseUrl}/deployments/gpt-4o-mini-2024-07-18?api-version=2024-10-21`,
    apiKey: "sk-no-key-required",
    headers: { "anthropic-beta": "context-1m-2025-08-07", "x-api-key": "ollama" },
    extraBody: {
      service_tier: "priority",
      max_tokens: 128000,
      models: ["meta-llama/Llama-3.3-70B"],
    },
  });
  const text =
    "Field required: ollama has no priority, 128000, context-1m-2025-08-07, 2024-10-21, meta-llama/Llama-3.3-70B or application/json";
  const { message } = await failure(model, 400, text);
  expect(message).toContain(text);
  expect(message).toContain("/deployments/gpt-4o-mini-2024-07-18/chat/completions");
});

import { llm } from "toolscope";
import { checkOptions, optionRules, isRecord, type OptionRule } from "toolscope/integration";
import { isString, MAX_TIMER_MS } from "../values";
import { type ClientSdk, loadClientSdk } from "../peers";
import { connect } from "./connect";
import { Endpoint } from "./endpoint";
import type { ClientOptions, HttpClientOptions, MCPClient, StdioServerParameters } from "./types";

const CLIENT_RULES: Record<string, OptionRule> = {
  readTimeoutMs: optionRules.wholeNumber(1, MAX_TIMER_MS),
  protocol: ['"auto" or "legacy"', (value) => value === "auto" || value === "legacy"],
  elicit: optionRules.function,
};
const HTTP_RULES: Record<string, OptionRule> = {
  ...CLIENT_RULES,
  headers: ["an object of header names and strings of one line", areHeaders],
  fetch: optionRules.function,
};
const STDIO_RULES: Record<string, OptionRule> = {
  command: optionRules.text,
  args: optionRules.texts,
  env: ["an object of strings", isRecord],
  cwd: optionRules.text,
  stderr: [
    '"inherit", "ignore" or a file descriptor',
    (value) => value === "inherit" || value === "ignore" || Number.isInteger(value),
  ],
};

/** Starts a server as a child process and connects to it. Closing the client ends the process. */
export async function stdioClient(
  server: StdioServerParameters,
  options: ClientOptions = {},
): Promise<MCPClient> {
  checkOptions("stdioClient's server", server, STDIO_RULES);
  checkOptions("stdioClient", options, CLIENT_RULES);
  if (!server.command)
    throw new llm.UsageError('stdioClient has no command. Give { command: "node", args: […] }.');
  const sdk = loadClientSdk();
  const env = Object.fromEntries(
    Object.entries(server.env ?? {}).filter((entry): entry is [string, string] =>
      isString(entry[1]),
    ),
  );
  const endpoint = new Endpoint(
    sdk,
    `"${server.command}"`,
    "Check its command, args and cwd, and read its stderr.",
    { named: Object.entries(env), urls: server.args?.filter((arg) => arg.includes("://")) },
  );
  const transport = new sdk.StdioClientTransport({ ...server, args: server.args?.slice(), env });
  return connect(sdk, transport, endpoint, options);
}

/** Connects to a server over streamable HTTP. */
export async function streamableHttpClient(
  url: string | URL,
  options: HttpClientOptions = {},
): Promise<MCPClient> {
  const { sdk, address, init, endpoint } = overHttp("streamableHttpClient", url, options);
  const transport = new sdk.StreamableHTTPClientTransport(address, init);
  const { protocol = "auto" } = options;
  return connect(sdk, transport, endpoint, { ...options, protocol });
}

/** Connects to a server over HTTP with server-sent events, the transport that streamable HTTP replaced. */
export async function sseClient(
  url: string | URL,
  options: HttpClientOptions = {},
): Promise<MCPClient> {
  const { sdk, address, init, endpoint } = overHttp("sseClient", url, options);
  return connect(sdk, new sdk.SSEClientTransport(address, init), endpoint, options);
}

function overHttp(
  subject: string,
  url: string | URL,
  options: HttpClientOptions,
): { sdk: ClientSdk; address: URL; init: object; endpoint: Endpoint } {
  checkOptions(subject, options, HTTP_RULES);
  const address = URL.canParse(String(url)) ? new URL(url) : undefined;
  if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password) {
    throw new llm.UsageError(
      `${subject} cannot use its URL. Give one that starts with http:// or https://, and put credentials in headers.`,
    );
  }
  const sdk = loadClientSdk();
  const headers = new Headers(options.headers);
  // Some services put the key in the path or the query, so only the origin is shown.
  const endpoint = new Endpoint(
    sdk,
    `at ${address.origin}`,
    "Check that it is running, and that the URL and the transport are the ones it serves.",
    { named: [...headers, ["path", address.pathname]], urls: [address] },
  );
  return { sdk, address, endpoint, init: { requestInit: { headers }, fetch: options.fetch } };
}

function areHeaders(value: unknown): boolean {
  try {
    const entries = Object.entries(value as object);
    // `Headers` would quote a bad value in its error, and send an unset one as "undefined".
    return entries.every(([, text]) => isString(text)) && Boolean(new Headers(value as never));
  } catch {
    return false;
  }
}

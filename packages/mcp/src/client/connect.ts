import { inspect } from "node:util";
import type { Client, Transport } from "@modelcontextprotocol/client";
import { type ClientSdk, IDENTITY } from "../peers";
import { Connection } from "./connection";
import type { Endpoint } from "./endpoint";
import { remoteTools } from "./remote-tools";
import type { ClientOptions, MCPClient } from "./types";

const DEFAULT_READ_TIMEOUT_MS = 60_000;
const GOODBYE_MS = 2000;

/** Shakes hands over a transport, which is closed again if that fails. */
export async function connect(
  sdk: ClientSdk,
  transport: Transport & { terminateSession?(): Promise<void> },
  endpoint: Endpoint,
  { readTimeoutMs = DEFAULT_READ_TIMEOUT_MS, ...options }: ClientOptions,
): Promise<MCPClient> {
  const session = newSession(sdk, options);
  // A transport holds the headers or the environment, and a session holds its transport.
  for (const holder of [session, transport])
    Object.defineProperty(holder, inspect.custom, { value: () => `[${endpoint.label}]` });
  try {
    // The SDK's timeout does not cover opening an event stream.
    await within(readTimeoutMs, session.connect(transport, { timeout: readTimeoutMs }));
  } catch (thrown) {
    await transport.close();
    throw endpoint.failure("connect", thrown);
  }

  const connection = new Connection(session, endpoint, readTimeoutMs);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closing ??= within(GOODBYE_MS, transport.terminateSession?.())
      // A server that is gone has no session left to end.
      .catch(() => undefined)
      .then(() => session.close()));
  return {
    session,
    listTools: (listOptions = {}) => remoteTools(connection, listOptions),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function newSession(sdk: ClientSdk, { protocol = "legacy", elicit }: ClientOptions): Client {
  const session = new sdk.Client(IDENTITY, {
    versionNegotiation: { mode: protocol },
    capabilities: elicit ? { elicitation: { form: {} } } : {},
  });
  if (elicit) {
    session.setRequestHandler("elicitation/create", async ({ params }, { mcpReq: { signal } }) => {
      if (params.mode === "url") return { action: "decline" };
      const { message, requestedSchema } = params;
      return { ...(await elicit({ message, requestedSchema, signal })) };
    });
  }
  return session;
}

async function within(limitMs: number, work: Promise<void> | undefined): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${limitMs} ms`)), limitMs);
  });
  await Promise.race([work, late]).finally(() => clearTimeout(timer));
}

import { Writable } from "node:stream";
import { llm } from "toolscope";
import { checkOptions } from "toolscope/integration";
import { loadServerSdk } from "../peers";
import { checkedContext, report, SERVER_RULES, serverFactory } from "./tool-server";
import type { MCPServer, Services, StdioServerOptions } from "./types";

let isServing = false;

/**
 * Serves the tools on stdin and stdout, until stdin ends. It resolves once their schemas are checked.
 * From the call on, whatever else is written to `process.stdout` goes to stderr.
 */
export async function serveStdio(
  services: Services,
  options: StdioServerOptions = {},
): Promise<MCPServer> {
  checkOptions("serveStdio", options, SERVER_RULES);
  if (isServing) {
    throw new llm.UsageError(
      "serveStdio is already serving in this process. Give all the services to one call, as a list.",
    );
  }
  const sdk = loadServerSdk();
  const { context } = options;
  const { wire, release } = reserveStdout();
  try {
    const newServer = await serverFactory(
      sdk,
      services,
      options,
      () => context && Promise.resolve(context()).then(checkedContext),
    );
    const handle = sdk.serveStdio(newServer, {
      transport: new sdk.StdioServerTransport(process.stdin, wire),
      onerror: (error) => report(options, error),
    });
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => (closing ??= handle.close().finally(release));
    return { close, [Symbol.asyncDispose]: close };
  } catch (error) {
    release();
    throw error;
  }
}

/** Leaves `wire` as the only way to stdout, until `release`. */
function reserveStdout(): { wire: Writable; release: () => void } {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  const wire = new Writable({
    decodeStrings: false,
    write: (chunk: string, encoding, done) => void write(chunk, encoding, done),
  });
  // A client that has gone away breaks the pipe, which the transport takes as the end.
  const passOn = (error: Error): void => void wire.destroy(error);
  stdout.on("error", passOn);
  stdout.write = ((...args: Parameters<typeof stderr.write>): boolean => {
    stderr.write(...args);
    // After `false`, a writer would wait for stdout to drain, and it never would.
    return true;
  }) as typeof stdout.write;
  isServing = true;
  return {
    wire,
    release(): void {
      stdout.write = write;
      stdout.off("error", passOn);
      isServing = false;
    },
  };
}

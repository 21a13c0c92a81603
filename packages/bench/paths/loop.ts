import { strictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { llm } from "toolscope";
import { pem } from "./script.js";
import { Shop } from "./service.js";

export type Ports = Record<"http" | "https", number>;

export interface Loop {
  readonly provider?: llm.ProviderId;
  readonly scheme?: keyof Ports;
  readonly rounds?: number;
  readonly calls?: number;
  readonly tool?: string;
  /** The rows of a forecast, or the lines of an order. */
  readonly size?: number;
  readonly method?: "call" | "stream";
  readonly prompt?: llm.Content;
  readonly tools?: llm.Tools;
}

export const SMALL: Loop = { rounds: 3, calls: 3, size: 1 };
/** 30 rows are about 2 KB. */
export const LONG: Loop = { rounds: 200, calls: 1, size: 30 };

let count = 0;

/** One tool loop, which fails unless the server has had every result. */
export function loopOf(ports: Ports, loop: Loop): () => Promise<llm.AnyResponse> {
  const {
    provider = "openai:completions",
    scheme = "http",
    rounds = 3,
    calls = 3,
    tool = "forecast",
    size = 1,
  } = loop;
  const { method = "call", prompt = "Go.", tools = [new Shop()] } = loop;
  const scope = `path-${++count}/`;
  const baseUrl = `${scheme}://127.0.0.1:${ports[scheme]}/${rounds}/${calls}/${tool}/${size}`;
  llm.registerProvider(provider, {
    scope,
    baseUrl,
    ...(scheme === "https" && { ca: readFileSync(pem("cert"), "utf8") }),
  });
  const model = llm.model(`${scope}model`);
  return async () => {
    const response = await (
      await model[method](prompt, { tools, maxToolRounds: rounds })
    ).runTools();
    strictEqual(response.text(), `${rounds * calls} results`);
    return response;
  };
}

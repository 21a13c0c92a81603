import { strictEqual } from "node:assert";
import { llm } from "toolscope";
import { LONG, type Loop, loopOf, type Ports, SMALL } from "./loop.js";
import { Shop } from "./service.js";

type Work = () => Promise<unknown>;
type Prepare = (ports: Ports) => Work | Promise<Work>;

/** One path, with what its small and its large input are. */
export type Case = [name: string, small: [string, Prepare], large: [string, Prepare]];

const loop =
  (given: Loop): Prepare =>
  (ports) =>
    loopOf(ports, given);

function bothLoops(name: string, prepare: (given: Loop) => Prepare): Case {
  return [name, ["3 rounds", prepare(SMALL)], ["200 rounds", prepare(LONG)]];
}

const withSettings =
  (settings: Loop) =>
  (given: Loop): Prepare =>
    loop({ ...given, ...settings });

// Loaded only here, so that no other path runs beside their hooks.
const through =
  (name: "inNest" | "overMcp" | "traced") =>
  (given: Loop): Prepare =>
  async (ports) =>
    (await import("./integrations.js"))[name](ports, given);

function orders(name: string, tool: string): Case {
  return [
    name,
    ["3 rounds, 3 lines", loop({ tool, size: 3 })],
    ["1 call, 10,000 lines", loop({ tool, rounds: 1, calls: 1, size: 10_000 })],
  ];
}

function manyTools(count: number): Prepare {
  return (ports) => {
    const { parameters } = llm.toolsOf(new Shop(), "forecast")[0];
    const others = Array.from({ length: count - 3 }, (_, index) =>
      llm.tool({ name: `other_${index}`, parameters, run: () => "" }),
    );
    return loopOf(ports, { tools: [new Shop(), ...others] });
  };
}

function withImage(bytes: number): Prepare {
  return (ports) => {
    const png = Buffer.alloc(bytes, 7);
    png.write("89504e470d0a1a0a", "hex");
    return loopOf(ports, { rounds: 20, calls: 1, prompt: ["Look.", llm.Image.fromBytes(png)] });
  };
}

function saveAndLoad(messages: number): Prepare {
  return async (ports) => {
    const response = await loopOf(ports, { ...LONG, rounds: messages / 2 - 1 })();
    return async () =>
      strictEqual(
        (await llm.restore(response.save(), { tools: [new Shop()] })).messages.length,
        messages,
      );
  };
}

export const CASES: readonly Case[] = [
  bothLoops("Chat Completions", loop),
  bothLoops("Responses", withSettings({ provider: "openai:responses" })),
  bothLoops("Anthropic", withSettings({ provider: "anthropic" })),
  bothLoops("Gemini", withSettings({ provider: "google" })),
  bothLoops("Streamed", withSettings({ method: "stream" })),
  bothLoops("TLS", withSettings({ scheme: "https" })),
  bothLoops("NestJS: request-scoped, with a guard", through("inNest")),
  bothLoops("Traced, with no exporter", through("traced")),
  bothLoops("MCP over HTTP: client and server", through("overMcp")),
  orders("Plain parameters", "plainOrder"),
  orders("Class parameters, with rules", "classOrder"),
  ["Many tools, 3 rounds", ["50 tools", manyTools(50)], ["500 tools", manyTools(500)]],
  ["An image, 20 rounds", ["1 MB", withImage(1e6)], ["10 MB", withImage(1e7)]],
  ["Save and load", ["100 messages", saveAndLoad(100)], ["1,000 messages", saveAndLoad(1_000)]],
];

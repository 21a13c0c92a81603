import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { APPS, PEERS } from "./paths.js";

export interface Contestant {
  id: string;
  label: string;
  isPeer: boolean;
  givesPartials: boolean;
  /** The folder of its built loop.js and stream.js */
  directory: string;
}

export const OURS = "toolscope";
export const BARE = "bare";
export const AI_SDK = "ai";

function own(id: string, label: string): Contestant {
  return { id, label, isPeer: false, givesPartials: true, directory: join(APPS, "dist", id) };
}

function peer(id: string, label: string, { givesPartials = true } = {}): Contestant {
  return { id, label, isPeer: true, givesPartials, directory: join(PEERS, "dist/peers/src", id) };
}

export const CONTESTANTS = [
  own(OURS, "Toolscope"),
  own(BARE, "Bare node:http"),
  peer("xsai", "xsai"),
  peer("openai-hand", "OpenAI SDK, by hand", { givesPartials: false }),
  peer("openai-helpers", "OpenAI SDK, helpers"),
  peer(AI_SDK, "Vercel AI SDK"),
  peer("langchain", "LangChain"),
  peer("agents", "OpenAI Agents", { givesPartials: false }),
];

export function moduleUrl({ directory }: Contestant, name: "loop" | "stream"): string {
  return pathToFileURL(join(directory, `${name}.js`)).href;
}

// The AI SDK's UI message stream, as its clients 6 and 7 read it.
import type { Protocol } from "../protocol";
import { UIMessageEncoder } from "./encoder";
import { toUIMessages } from "./messages";
import { readRequest } from "./request";

export const AI_SDK: Protocol = {
  headers: { "x-vercel-ai-ui-message-stream": "v1" },
  trailer: "data: [DONE]\n\n",
  readRequest,
  encoder: (exchanges) => new UIMessageEncoder(exchanges.at(-1)!, true),
  show: (exchanges) => ({ messages: exchanges.flatMap(toUIMessages) }),
};

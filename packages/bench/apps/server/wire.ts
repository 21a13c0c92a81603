// Chat Completions bodies, with the fields that OpenAI sends.
import { MODEL } from "../scenario/contract.js";

const USAGE = {
  prompt_tokens: 1200,
  completion_tokens: 90,
  total_tokens: 1290,
  prompt_tokens_details: { cached_tokens: 0, audio_tokens: 0 },
  completion_tokens_details: { reasoning_tokens: 0, audio_tokens: 0 },
};

function envelope(object: string, serial: number, rest: object): string {
  return JSON.stringify({
    id: `chatcmpl-${String(serial).padStart(29, "B")}`,
    object,
    created: 1_767_225_600,
    model: MODEL,
    service_tier: "default",
    system_fingerprint: "fp_560af6e559",
    ...rest,
  });
}

export function completion(serial: number, message: object, finishReason: string): string {
  const choice = {
    index: 0,
    message: { role: "assistant", content: null, refusal: null, annotations: [], ...message },
    logprobs: null,
    finish_reason: finishReason,
  };
  return envelope("chat.completion", serial, { choices: [choice], usage: USAGE });
}

export function eventStream(deltas: string[]): Buffer {
  const event = (rest: object): string => `data: ${envelope("chat.completion.chunk", 0, rest)}\n\n`;
  const choice = (delta: object, finishReason: string | null = null): string =>
    event({
      choices: [{ index: 0, delta, logprobs: null, finish_reason: finishReason }],
      usage: null,
    });
  const events = [
    choice({ role: "assistant", content: "", refusal: null }),
    ...deltas.map((content) => choice({ content })),
    choice({}, "stop"),
    event({ choices: [], usage: USAGE }),
    "data: [DONE]\n\n",
  ];
  return Buffer.from(events.join(""));
}

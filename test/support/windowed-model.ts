import { type Received, says, type Turn } from "./chat-server";

/** A mock's tokenizer, which differs from Toolscope's estimate as a real one would. */
export const tokensIn = (body: any, charsPerToken = 4) =>
  Math.ceil(JSON.stringify([body.messages, body.tools]).length / charsPerToken);

export interface Window {
  tokens: number;
  charsPerToken?: number;
  /** Whether its refusal names no figures. */
  isTerse?: boolean;
}

/** A turn for `ChatServer` that reports usage, and refuses what is too long as OpenAI does. */
export function windowed(
  { tokens, charsPerToken, isTerse }: Window,
  answer: (body: any) => object = () => says("Done."),
) {
  const accepted: any[] = [];
  const refused: any[] = [];
  const turn: Turn = ({ body }: Received, reply) => {
    const size = tokensIn(body, charsPerToken);
    (size > tokens ? refused : accepted).push(body);
    if (size <= tokens)
      return { ...answer(body), usage: { prompt_tokens: size, completion_tokens: 10 } };
    const message = isTerse
      ? "Your input exceeds the context window of this model. Please adjust your input and try again."
      : `This model's maximum context length is ${tokens} tokens. However, your messages resulted in ${size} tokens.`;
    reply.writeHead(400).end(JSON.stringify({ error: { message } }));
  };
  return { turn, accepted, refused };
}

/** The positions of the requests that do not begin with all of the one before, where a prompt cache misses. */
export const cutsIn = (requests: readonly { messages: readonly unknown[] }[]) =>
  requests.flatMap(({ messages }, at) => {
    const before = requests[at - 1]?.messages ?? [];
    return JSON.stringify(messages.slice(0, before.length)) === JSON.stringify(before) ? [] : [at];
  });

/** Prose of about this many tokens. */
export const prose = (tokens: number) => "lorem ipsum and dolor ".repeat(Math.ceil(tokens / 5.5));

import { PROMPT } from "../scenario/contract.js";
import { ANSWER, type Conversation } from "../scenario/conversations.js";
import { type Query, toolResult, toolSpecs } from "../scenario/tools.js";
import { completion } from "./wire.js";

/** Searches the text, since parsing every request would take the CPU from the contestant. */
export function requireInOrder(body: string, pieces: string[], count = pieces.length): void {
  for (let index = 0, position = 0; index < count; index++) {
    const piece = pieces[index]!;
    position = body.indexOf(piece, position);
    if (position < 0) throw new Error(`The request lacks ${piece.slice(0, 120)}`);
    position += piece.length;
  }
}

function countOf(body: string, piece: string): number {
  let count = 0;
  for (let at = body.indexOf(piece); at >= 0; at = body.indexOf(piece, at + 1)) count++;
  return count;
}

/** Gives the next reply, only for a request with the prompt, every tool and every result so far. */
export function scriptedModel(conversation: Conversation): (body: string) => string {
  const { toolCount, rounds, callsPerRound, notes } = conversation;
  const tools = toolSpecs(toolCount);
  const descriptions = tools.map(({ description }) => description);
  const results: string[] = [];
  const replies = new Map<number, string>();

  for (let round = 0; round < rounds; round++) {
    const resultsBefore = results.length;
    const calls = Array.from({ length: callsPerRound }, () => {
      const serial = results.length;
      const { name } = tools[serial % toolCount]!;
      const query: Query = { city: "Oslo", days: serial + 1, budget: "low", tags: ["art", "food"] };
      results.push(JSON.stringify(JSON.stringify(toolResult(name, query, notes))));
      const id = `call_${String(serial).padStart(24, "x")}`;
      return { id, type: "function", function: { name, arguments: JSON.stringify(query) } };
    });
    replies.set(resultsBefore, completion(round, { tool_calls: calls }, "tool_calls"));
  }
  replies.set(results.length, completion(rounds, { content: ANSWER }, "stop"));

  return (body) => {
    const resultCount = countOf(body, `tool_call_id"`);
    const reply = replies.get(resultCount);
    if (!reply) throw new Error(`No round ends with ${resultCount} tool results.`);
    requireInOrder(body, [PROMPT]);
    requireInOrder(body, descriptions);
    requireInOrder(body, results, resultCount);
    return reply;
  };
}

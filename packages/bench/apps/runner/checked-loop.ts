import { type LoopModule, PROMPT } from "../scenario/contract.js";
import { ANSWER, CONVERSATIONS, type ConversationName } from "../scenario/conversations.js";
import { toolResult, toolSpecs } from "../scenario/tools.js";

/** Defines the tools once. The result runs some loops at the same time, and checks each. */
export async function checkedLoop(
  contestant: LoopModule,
  name: ConversationName,
  fetch?: typeof globalThis.fetch,
): Promise<(atOnce?: number) => Promise<void>> {
  const { toolCount, rounds, callsPerRound, notes } = CONVERSATIONS[name];
  let executions = 0;
  const loop = await contestant.createLoop({
    baseUrl: `${process.env.BENCH_ORIGIN}/${name}/v1`,
    fetch,
    tools: toolSpecs(toolCount),
    rounds,
    execute(tool, query) {
      executions++;
      return toolResult(tool, query, notes);
    },
  });

  return async (atOnce = 1) => {
    executions = 0;
    for (const answer of await Promise.all(Array.from({ length: atOnce }, () => loop(PROMPT)))) {
      if (answer !== ANSWER) throw new Error(`Wrong answer: ${answer}`);
    }
    const expected = atOnce * rounds * callsPerRound;
    if (executions !== expected) throw new Error(`${executions} tools ran, not ${expected}.`);
  };
}

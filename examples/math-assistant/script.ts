import type { Script } from "../scripted-model";

/** Asks for the root of each number in the question, then for their sum. It does no arithmetic. */
export const mathScript: Script = ({ question, resultsOf }) => {
  const numbers = question.match(/-?\d+(\.\d+)?/g)?.map(Number) ?? [];
  const roots = resultsOf("sqrt");
  const [total] = resultsOf("sum");
  const failure = roots.find((root) => Number.isNaN(Number(root)));

  if (numbers.length === 0) return "I can only add up the square roots of numbers in a question.";
  if (roots.length === 0) return ["sqrt", numbers.map((number) => ({ number }))];
  if (failure !== undefined) return `That did not work: ${failure}`;
  if (total === undefined) return ["sum", [{ numbers: roots.map(Number) }]];
  return `The sum of the square roots is ${total}`;
};

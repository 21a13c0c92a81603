import { llm, prompt, tool } from "toolscope";

export class MathService {
  /**
   * Computes the square root of a number.
   * @param number The number to take the root of.
   */
  @tool
  sqrt(number: number): number {
    if (number < 0) throw new llm.ToolError("A negative number has no real square root.");
    return Math.sqrt(number);
  }

  /** Adds numbers up. */
  @tool
  sum(numbers: number[]): number {
    return numbers.reduce((total, n) => total + n, 0);
  }

  @prompt({ tools: (self) => [self] })
  assistant(_model: llm.ModelLike, question: string): llm.PendingResponse {
    return llm.ask(question);
  }
}

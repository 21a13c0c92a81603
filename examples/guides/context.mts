// A context carries what tools need and the model must not choose: here, whose loans to read.
import { call, llm, prompt, tool } from "toolscope";

interface Deps {
  member: string;
  loansOf(member: string): Promise<string[]>;
}

const MODEL = "openai/gpt-5-mini";

class Library {
  /** Lists the books that the member has borrowed. */
  @tool
  myLoans({ deps }: llm.Context<Deps>): Promise<string[]> {
    return deps.loansOf(deps.member);
  }

  /** Tells when the library is open. */
  @tool
  openingHours(): string {
    return "9 to 17";
  }

  @call(MODEL, { tools: (self) => [self] })
  withCall(ctx: llm.Context<Deps>, question: string): llm.PendingResponse {
    return llm.ask(`${ctx.deps.member} asks: ${question}`);
  }

  @prompt({ tools: (self) => [self] })
  withPrompt(
    _model: llm.ModelLike,
    _ctx: llm.Context<Deps>,
    question: string,
  ): llm.PendingResponse {
    return llm.ask(question);
  }
}

const loans: Record<string, string[]> = { ada: ["Emma"], ben: ["Dune"], cyd: ["Ulysses"] };
const contextOf = (member: string): llm.Context<Deps> =>
  new llm.Context({ deps: { member, loansOf: async (name) => loans[name] ?? [] } });

const library = new Library();
const question = "What have I borrowed?";
const responses = await Promise.all([
  library.withCall(contextOf("ada"), question),
  library.withPrompt(MODEL, contextOf("ben"), question),
  llm.model(MODEL).call(question, { tools: [library], ctx: contextOf("cyd") }),
]);

// Each response keeps its own context.
for (const response of responses) {
  const outputs = await response.executeTools();
  for (const { name, modelText } of outputs) console.log(`${name}: ${modelText}`);
  if (outputs.length > 0) console.log((await response.resume(outputs)).text());
}

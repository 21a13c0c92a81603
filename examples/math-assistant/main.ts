import { parseArgs } from "node:util";
import { llm } from "toolscope";
import { startScriptedModel } from "../scripted-model";
import { MathService } from "./math-service";
import { mathScript } from "./script";

const USAGE = 'npm start -- --model <id> "<question>"';

async function answer(model: string, question: string): Promise<void> {
  console.log(`Question: ${question}\n`);
  const stream = await new MathService().assistant(model, question).stream();
  const run = stream.run();
  for await (const event of run) show(event);
  await run.finish();
}

function show(event: llm.RunEvent): void {
  switch (event.type) {
    case "tool_start":
      return console.log(`  call   ${event.toolCall.name}(${event.toolCall.args})`);
    case "tool_end":
      return console.log(`  result ${event.toolCall.name}: ${event.output.modelText}`);
    case "text_chunk":
      return void process.stdout.write(event.delta);
    case "text_start_chunk":
    case "text_end_chunk":
      return console.log();
  }
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    options: { model: { type: "string" } },
    allowPositionals: true,
  });
  const question =
    positionals.join(" ") || "What is the sum of the square roots of 137, 4242 and 6900?";
  if (values.model !== undefined) return answer(values.model, question);

  console.log(`This is a scripted model on loopback, not a real one. For a real one: ${USAGE}\n`);
  const scripted = await startScriptedModel(mathScript);
  llm.registerProvider("openai:responses", { scope: "scripted/", baseUrl: scripted.baseUrl });
  await answer("scripted/math", question).finally(() => scripted.close());
}

main().catch((error: Error) => {
  console.error(
    error instanceof llm.LLMError ? error.message : `${error.message}\nUsage: ${USAGE}`,
  );
  process.exitCode = 1;
});

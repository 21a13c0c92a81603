import { parseArgs } from "node:util";
import { llm } from "toolscope";
import { startScriptedModel } from "../scripted-model";
import { MathService } from "./math-service";
import { mathScript } from "./script";

const USAGE = 'npm start -- --model <id> "<question>"';

async function answer(model: string, question: string): Promise<void> {
  console.log(`Question: ${question}\n`);
  let response = await new MathService().assistant(model, question);
  while (response.toolCalls.length > 0) {
    for (const { name, args } of response.toolCalls) console.log(`  call   ${name}(${args})`);
    const outputs = await response.executeTools();
    for (const { name, modelText } of outputs) console.log(`  result ${name}: ${modelText}`);
    response = await response.resume(outputs);
  }
  console.log(`\n${response.pretty()}`);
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

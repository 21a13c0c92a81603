// Installs the committed code into projects outside the checkout, and runs the README's example.
import { match, ok } from "node:assert";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { mathScript } from "../examples/math-assistant/script";
import { startScriptedModel } from "../examples/scripted-model";
import { ROOT, run, runMain } from "./run";

const ANSWER = /159\.9015764916355\n$/;

function firstBlock(file: string, language: string): string {
  const block = new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(
    readFileSync(join(ROOT, file), "utf8"),
  );
  ok(block, `${file} shows no ${language} block.`);
  return block[1]!;
}

async function checkInstall(project: string, installs: string[][], env: object): Promise<void> {
  mkdirSync(join(project, "src"), { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  writeFileSync(join(project, "src/main.ts"), firstBlock("README.md", "ts"));
  for (const install of [...installs, ["-D", "typescript", "tsx", "@types/node"]]) {
    await run(project, ["npm", "install", ...install]);
  }
  match(await run(project, ["npx", "tsx", "src/main.ts"], env), ANSWER);

  writeFileSync(join(project, "tsconfig.json"), firstBlock("docs/setup.md", "json"));
  await run(project, ["npx", "tsc"]);
  match(await run(project, ["npx", "toolscope", "build"]), /Stamped 2 tools/);
  // What is deployed has no sources and no compiler.
  for (const gone of [
    "src",
    "node_modules/@toolscope",
    "node_modules/typescript-json-schema",
    "node_modules/.cache",
  ]) {
    rmSync(join(project, gone), { recursive: true, force: true });
  }
  match(await run(project, ["node", "dist/main.js"], env), ANSWER);
}

/** Each integration loads from the one package, and on the same core. */
async function checkIntegrations(project: string): Promise<void> {
  await run(project, [
    "npm",
    "install",
    "@nestjs/core",
    "@opentelemetry/api",
    "@dbos-inc/dbos-sdk",
  ]);
  const code = `import { llm } from "toolscope";
    import { memoryStore } from "toolscope/chat";
    import { storeContract } from "toolscope/chat/testing";
    import { durable } from "toolscope/dbos";
    import { MCPError } from "toolscope/mcp";
    import { ToolscopeModule } from "toolscope/nestjs";
    import { instrumentLlm } from "toolscope/otel";
    llm.use(durable()), instrumentLlm(), ToolscopeModule.forRoot();
    await storeContract[0].run(memoryStore());
    console.log(new MCPError("") instanceof llm.LLMError);`;
  match(await run(project, ["node", "--input-type=module", "-e", code]), /^true$/m);
}

async function main(): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "toolscope installs "));
  const model = await startScriptedModel(mathScript);
  const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: "scripted" };
  try {
    await run(ROOT, ["npm", "pack", "--workspaces", "--pack-destination", scratch]);
    const tarball = (pattern: RegExp): string =>
      join(
        scratch,
        readdirSync(scratch).find((file) => pattern.test(file))!,
      );
    const packed = [[tarball(/^toolscope-\d/)], ["-D", tarball(/^toolscope-compiler-/)]];
    await checkInstall(join(scratch, "from tarballs"), packed, env);
    console.log("From tarballs: the example runs under tsx and after tsc && toolscope build.");

    await checkInstall(join(scratch, "from git"), [[`git+${pathToFileURL(ROOT).href}`]], env);
    await checkIntegrations(join(scratch, "from git"));
    console.log("From git: the example runs under tsx and after tsc && toolscope build.");
  } finally {
    model.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

runMain(main);

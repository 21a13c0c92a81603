import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { parseArgs } from "node:util";
import { llm } from "toolscope";
import { startScriptedModel } from "../scripted-model";
import { openDatabase } from "./database";
import { SupportDesk } from "./desk";
import { deskScript } from "./script";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "scripted/desk" },
    customer: { type: "string", default: "ada" },
    data: { type: "string", default: ".support-desk" },
    "allow-host": { type: "string", multiple: true, default: ["help.example.com"] },
  },
});
const pausedFile = join(values.data, "paused.json");

/** Runs until the model answers or a refund needs a person, in which case the conversation is saved. */
async function carryOn(response: llm.Response, customer: string): Promise<void> {
  try {
    console.log((await response.runTools()).text());
    rmSync(pausedFile, { force: true });
  } catch (error) {
    if (!(error instanceof llm.ApprovalRequiredError)) throw error;
    // The context is never saved, so the app keeps who the customer was.
    writeFileSync(pausedFile, JSON.stringify({ customer, response: error.response }));
    console.log("Paused for approval. To decide: npm run example:desk -- review");
  }
}

async function ask(desk: SupportDesk, question: string): Promise<void> {
  if (existsSync(pausedFile))
    throw new Error("A conversation is paused. Review it first: npm run example:desk -- review");
  const { model, customer } = values;
  await carryOn(
    await desk.assistant(model, new llm.Context({ deps: { customer } }), question),
    customer,
  );
}

async function review(desk: SupportDesk): Promise<void> {
  if (!existsSync(pausedFile)) return console.log("Nothing is waiting for approval.");
  const { customer, response: saved } = JSON.parse(readFileSync(pausedFile, "utf8")) as {
    customer: string;
    response: object;
  };
  const response = await llm.restore(saved, {
    tools: [desk],
    ctx: new llm.Context({ deps: { customer } }),
  });

  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  for (const { id, name, args } of response.pendingApprovals) {
    const answer = await terminal.question(
      `${customer} asks for ${name} ${JSON.stringify(args)}. Type y, or a reason to deny: `,
    );
    if (answer === "y") response.approve(id);
    else response.deny(id, answer);
  }
  terminal.close();
  await carryOn(response, customer);
}

async function main(): Promise<void> {
  const [command, question = "Refund my espresso machine"] = positionals;
  if (command !== "ask" && command !== "review")
    throw new Error('Usage: npm run example:desk -- ask "<question>", or review');
  if (values.model.startsWith("scripted/") && command === "ask")
    console.log("This is a scripted model on loopback. For a real one, add --model <id>.");

  mkdirSync(values.data, { recursive: true });
  const [db, scripted] = await Promise.all([
    openDatabase(join(values.data, "database")),
    startScriptedModel(deskScript),
  ]);
  llm.registerProvider("openai:responses", { scope: "scripted/", baseUrl: scripted.baseUrl });
  llm.use({ onToolError: (error) => console.error(`[${error.name}] ${error.message}`) });
  try {
    const desk = new SupportDesk(db, values["allow-host"]);
    await (command === "ask" ? ask(desk, question) : review(desk));
    console.log(
      "Refunds paid:",
      JSON.stringify((await db.query("select order_id, amount from refunds")).rows),
    );
  } finally {
    scripted.close();
    await db.close();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});

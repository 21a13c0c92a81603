// Start as many as you like, each with a name of its own that it keeps across restarts.
// It needs DATABASE_URL and OPENAI_API_KEY. Argument: the name.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { durable } from "@toolscope/dbos";
import { Pool } from "pg";
import { llm } from "toolscope";
import { Refunds, registerAgent } from "./refunds";

async function main(): Promise<void> {
  const { DATABASE_URL } = process.env;
  const db = new Pool({ connectionString: DATABASE_URL });
  await db.query(
    "create table if not exists refunds (idempotency_key text primary key, amount numeric)",
  );

  llm.use(durable());
  registerAgent(new Refunds(db));
  DBOS.setConfig({
    name: "refunds",
    systemDatabaseUrl: DATABASE_URL,
    executorID: process.argv[2] ?? "worker-1",
    applicationVersion: "1",
  });
  await DBOS.launch();
  await DBOS.registerQueue("agents", { workerConcurrency: 20 });
  console.log("Waiting for work.");
}

void main();

// Hands a request to the workers, and asks about each large refund. It runs no tool itself.
// It needs DATABASE_URL. Argument: the request.
import { createInterface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { DBOSClient } from "@dbos-inc/dbos-sdk";
import { approve, deny, pendingApprovals } from "@toolscope/dbos";

async function main(): Promise<void> {
  const client = await DBOSClient.create({ systemDatabaseUrl: process.env.DATABASE_URL! });
  const run = await client.enqueue(
    { workflowName: "agent", queueName: "agents" },
    process.argv[2] ?? "Refund 250 euros.",
  );

  const asked = new Set<string>();
  while (/PENDING|ENQUEUED/.test((await run.getStatus())!.status)) {
    for (const { id, name, args } of await pendingApprovals(run.workflowID, client)) {
      if (asked.has(id)) continue;
      asked.add(id);
      const terminal = createInterface({ input: process.stdin, output: process.stdout });
      const answer = await terminal.question(
        `${name} ${JSON.stringify(args)}? Type y, or a reason to deny: `,
      );
      terminal.close();
      await (answer === "y"
        ? approve(run.workflowID, id, client)
        : deny(run.workflowID, id, answer, client));
    }
    await sleep(250);
  }
  console.log(await run.getResult().finally(() => client.destroy()));
}

void main();

import { expect, test } from "@jest/globals";
import { type ChatStore, memoryStore } from "@toolscope/chat";
import { storeContract } from "@toolscope/chat/testing";
import { Project } from "../../../test/support/project";

test.each(storeContract)("the memory store $name", async ({ run }) => {
  await expect(run(memoryStore())).resolves.toBeUndefined();
});

test.each<[string, (store: ChatStore) => Partial<ChatStore>]>([
  [
    "compares and sets in two steps",
    (store) => ({
      async write(head, entries, expected) {
        const isExpected = (await store.read(head.id, 0))?.head.version === expected;
        if (isExpected)
          await store.write(head, entries, (await store.read(head.id, 0))?.head.version);
        return isExpected;
      },
    }),
  ],
  ["ignores the position", (store) => ({ read: (id) => store.read(id, 0) })],
  [
    "ignores the page",
    (store) => ({ list: (owner, limit) => store.list(owner, limit, undefined) }),
  ],
  [
    "deletes for anyone",
    (store) => ({
      delete: async (id) => store.delete(id, (await store.read(id, 0))?.head.owner ?? ""),
    }),
  ],
])("the contract fails a store that %s", async (_name, flaw) => {
  const store = memoryStore();
  const results = await Promise.allSettled(
    storeContract.map(({ run }) => run({ ...store, ...flaw(store) })),
  );
  expect(results.map(({ status }) => status)).toContain("rejected");
});

test("PGlite keeps the contract, its chats across a restart, and its distance from later tables", async () => {
  const project = new Project(
    {
      "main.mjs": `import { PGlite } from "@electric-sql/pglite";
        import { postgresStore } from "@toolscope/chat";
        import { storeContract } from "@toolscope/chat/testing";
        let db = new PGlite("my data");
        for (const { run } of storeContract) await run(postgresStore(db));
        await postgresStore(db).write({ id: "c1", owner: "ann", version: "v", updatedAt: 1, data: "" }, ["kept"], undefined);
        await db.close();
        db = new PGlite("my data");
        console.log((await postgresStore(db).read("c1", 0)).entries[0]);
        await db.query("UPDATE toolscope_chat_schema SET version = 99");
        await postgresStore(db).read("c1", 0).catch(({ message }) => console.log(message));
        await db.close();`,
    },
    ["@electric-sql", "@toolscope/chat"],
  );
  expect(await project.output("node", ["main.mjs"])).toBe(
    "kept\nThe chat tables were made by a later @toolscope/chat. Upgrade this one.\n",
  );
});

import { Client } from "pg";

/** Makes an empty database on the server that `npm run test:durable` has started. */
export async function createDatabase(name: string) {
  const { POSTGRES_URL } = process.env;
  if (!POSTGRES_URL)
    throw new Error("These tests need PostgreSQL. Run them with: npm run test:durable");
  await query(`${POSTGRES_URL}/postgres`, `create database ${name}`);
  return `${POSTGRES_URL}/${name}`;
}

export async function query(connectionString: string, text: string, values: unknown[] = []) {
  const client = new Client({ connectionString });
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** The first value that is neither false, undefined nor an empty list. */
export async function until<Value>(
  read: () => Value | Promise<Value>,
): Promise<NonNullable<Value>> {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(20)) {
    const value = await read();
    if (Array.isArray(value) ? value.length > 0 : value) return value!;
  }
  throw new Error(`Waited in vain for ${String(read)}`);
}

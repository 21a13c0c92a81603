import { llm } from "toolscope";
import { MIGRATE } from "./postgres-tables";
import type { ChatHead, ChatStore } from "./store";

/** A `pg` Pool, a PGlite database, or anything else that queries PostgreSQL as they do. */
export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

const HEAD = `json_build_object(
  'id', id, 'owner', owner, 'version', version, 'updatedAt', updated_at, 'data', data)::text`;

// Each operation is one statement, so that it is atomic on any connection of a pool.
const READ = `
  SELECT -1 AS position, ${HEAD} AS data FROM toolscope_chats WHERE id = $1
  UNION ALL
  SELECT position, data FROM toolscope_chat_entries WHERE chat_id = $1 AND position >= $2
  ORDER BY position`;

const appendingAfter = (writeHead: string): string => `
  WITH head AS (${writeHead} RETURNING entry_count - cardinality($6::text[]) AS start),
  added AS (
    INSERT INTO toolscope_chat_entries (chat_id, position, data)
    SELECT $1, start + number - 1, entry
    FROM head, unnest($6::text[]) WITH ORDINALITY AS given (entry, number))
  SELECT 1 FROM head`;

const CREATE = appendingAfter(`
  INSERT INTO toolscope_chats (id, owner, version, updated_at, data, entry_count)
  VALUES ($1, $2, $3, $4, $5, cardinality($6::text[])) ON CONFLICT (id) DO NOTHING`);

const REPLACE = appendingAfter(`
  UPDATE toolscope_chats
  SET owner = $2, version = $3, updated_at = $4, data = $5,
    entry_count = entry_count + cardinality($6::text[])
  WHERE id = $1 AND version = $7`);

const LIST = `
  SELECT ${HEAD} AS data FROM toolscope_chats
  WHERE owner = $1 AND (updated_at, id) < ($3, $4)
  ORDER BY updated_at DESC, id DESC LIMIT $2`;

const DELETE = "DELETE FROM toolscope_chats WHERE id = $1 AND owner = $2 RETURNING 1";

/** Keeps chats in PostgreSQL or PGlite. It creates and migrates its tables when it is first used. */
export function postgresStore(db: Queryable): ChatStore {
  if (typeof db?.query !== "function")
    throw new llm.UsageError("postgresStore() needs a database. Give it a pg Pool or a PGlite.");
  let migrated: Promise<unknown> | undefined;

  async function query(text: string, values: unknown[]): Promise<string[]> {
    await (migrated ??= db.query(MIGRATE).catch((error: unknown) => {
      migrated = undefined;
      throw error;
    }));
    const { rows } = await db.query(text, values);
    return (rows as { data: string }[]).map(({ data }) => data);
  }

  return {
    async read(id, from) {
      const rows = await query(READ, [id, from]);
      return rows.length > 0 ? { head: toHead(rows[0]!), entries: rows.slice(1) } : undefined;
    },
    async write({ id, owner, version, updatedAt, data }, entries, expected) {
      const values = [id, owner, version, updatedAt, data, entries];
      const writing =
        expected === undefined ? query(CREATE, values) : query(REPLACE, [...values, expected]);
      return (await writing).length > 0;
    },
    async list(owner, limit, after = { updatedAt: Number.MAX_SAFE_INTEGER, id: "" }) {
      return (await query(LIST, [owner, limit, after.updatedAt, after.id])).map(toHead);
    },
    async delete(id, owner) {
      return (await query(DELETE, [id, owner])).length > 0;
    },
  };
}

function toHead(json: string): ChatHead {
  return JSON.parse(json) as ChatHead;
}

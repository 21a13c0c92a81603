import { PGlite } from "@electric-sql/pglite";

/** Opens the desk's PostgreSQL database, and fills it the first time. */
export async function openDatabase(directory: string): Promise<PGlite> {
  const db = await PGlite.create(directory);
  await db.exec(`
    create table if not exists orders (id integer primary key, customer text not null, item text not null, total integer not null);
    create table if not exists refunds (
      idempotency_key text primary key,
      order_id integer not null references orders,
      amount integer not null
    );
    insert into orders values (1, 'ada', 'Espresso machine', 240), (2, 'ada', 'Mug', 12), (3, 'bo', 'Grinder', 150)
      on conflict do nothing;
  `);
  return db;
}

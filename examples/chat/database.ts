import { mkdirSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";

/** Opens the shop's embedded PostgreSQL, and fills it the first time. */
export async function openDatabase(folder: string): Promise<PGlite> {
  mkdirSync(folder, { recursive: true });
  const db = await PGlite.create(folder);
  await db.exec(`
    create table if not exists orders (
      id integer primary key,
      customer text not null,
      item text not null,
      total integer not null,
      status text not null
    );
    create table if not exists refunds (
      idempotency_key text primary key,
      order_id integer not null references orders,
      amount integer not null
    );
    insert into orders values
      (1001, 'ada', 'Espresso machine', 240, 'out for delivery'),
      (1002, 'ada', 'Mug', 12, 'delivered'),
      (1003, 'ada', 'Grinder', 150, 'delivered'),
      (1004, 'bo', 'Kettle', 80, 'delivered')
    on conflict do nothing;
  `);
  return db;
}

// Each step brings the tables from one version to the next. A released step is never edited.
const STEPS = [
  `CREATE TABLE toolscope_chats (
     id text COLLATE "C" PRIMARY KEY,
     owner text NOT NULL,
     version text NOT NULL,
     updated_at double precision NOT NULL,
     data text NOT NULL,
     entry_count integer NOT NULL
   );
   CREATE INDEX ON toolscope_chats (owner, updated_at, id);
   CREATE TABLE toolscope_chat_entries (
     chat_id text COLLATE "C" NOT NULL REFERENCES toolscope_chats ON DELETE CASCADE,
     position integer NOT NULL,
     data text NOT NULL,
     PRIMARY KEY (chat_id, position)
   );`,
];

const steps = STEPS.map(
  (step, from) => `
  IF (SELECT version FROM toolscope_chat_schema) = ${from} THEN
    ${step}
    UPDATE toolscope_chat_schema SET version = ${from + 1};
  END IF;`,
);

/**
 * One statement, since a pool may give each to another connection. Processes that start together
 * take turns by the lock, and tables that are up to date need no right to create any.
 */
export const MIGRATE = `
DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('toolscope_chat_schema'));
  IF to_regclass('toolscope_chat_schema') IS NULL THEN
    CREATE TABLE toolscope_chat_schema AS SELECT 0 AS version;
  END IF;
  IF (SELECT version FROM toolscope_chat_schema) > ${STEPS.length} THEN
    RAISE EXCEPTION 'The chat tables were made by a later @toolscope/chat. Upgrade this one.';
  END IF;
  ${steps.join("")}
END $$`;

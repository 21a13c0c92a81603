// A shop's assistant behind a chat page: npm run example:chat
// It reads PORT, DATA_DIR and MODEL, such as openai/gpt-5-mini, from the environment.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Chats, postgresStore } from "@toolscope/chat";
import { llm } from "toolscope";
import { Assistant, type Session } from "./assistant";
import { openDatabase } from "./database";
import { scriptedProvider } from "./scripted-provider";
import { servePage } from "./serve-page";

const { PORT = "3000", DATA_DIR = join(__dirname, ".data"), MODEL } = process.env;

interface App {
  listener: RequestListener;
  close(): Promise<void>;
}

async function openApp(): Promise<App> {
  const [page, db] = await Promise.all([servePage(), openDatabase(DATA_DIR)]);
  llm.registerProvider(scriptedProvider);
  const assistant = new Assistant(db, MODEL || "scripted/shop");
  const chats = new Chats({
    store: postgresStore(db),
    agent: (ctx: Session, message) => assistant.help(ctx, message),
  });

  return {
    listener(request, response) {
      if (!request.url!.startsWith("/api/chat")) return page(request, response);
      // A real application signs the user in here.
      const customer = "ada";
      const ctx = new llm.Context({ deps: { customer } });
      chats.pipe(request, response, { owner: customer, ctx }).catch(console.error);
    },
    async close() {
      // A run that is stopped stores its partial reply, so the database goes last.
      await chats.close();
      await db.close();
    },
  };
}

async function main(): Promise<void> {
  // Only one process may open the database, so a second start has to fail on the port first.
  const server = createServer();
  await once(server.listen(Number(PORT), "127.0.0.1"), "listening");
  const opening = openApp();
  server.on("request", (...args) => void opening.then((app) => app.listener(...args)));
  const stopped = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
  const app = await opening;

  if (!MODEL) console.log("This is a scripted model. For a real one, set MODEL=openai/gpt-5-mini.");
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  await stopped;
  server.close();
  await app.close();
  server.closeAllConnections();
}

main().catch((error: NodeJS.ErrnoException) => {
  console.error(error.code === "EADDRINUSE" ? `Port ${PORT} is in use. Set another PORT.` : error);
  process.exit(1);
});

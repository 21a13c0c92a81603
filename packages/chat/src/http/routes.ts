import { unescape } from "node:querystring";
import { llm } from "toolscope";
import { isRecord } from "toolscope/integration";
import { badRequest, ChatError } from "../errors";
import { checkChatId } from "../log/reading";
import { listChats, summaryOf } from "../log/views";
import { AG_UI } from "../protocols/ag-ui";
import { AI_SDK } from "../protocols/ai-sdk";
import type { Protocol } from "../protocols/protocol";
import type { Runner } from "../runs/runner";
import { type Body, readJson } from "./body";
import { eventStream } from "./event-stream";

/** A request, from any framework. */
export interface Incoming extends Body {
  readonly method: string;
  /** Its path and query. */
  readonly url: string;
}

export interface Outgoing {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | AsyncIterator<string, void>;
}

export interface RouteSettings {
  readonly protocol: keyof typeof PROTOCOLS;
  readonly basePath: string;
  readonly maxBodyBytes: number;
}

interface Sender {
  readonly owner: string;
  readonly ctx: llm.Context;
}

const PROTOCOLS = { "ai-sdk": AI_SDK, "ag-ui": AG_UI } satisfies Record<string, Protocol>;
const PRIVATE = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
const NO_CONTENT: Outgoing = { status: 204, headers: PRIVATE };

/** Answers one request. It never rejects. */
export async function route(
  runner: Runner,
  settings: RouteSettings,
  incoming: Incoming,
  sender: Sender,
): Promise<Outgoing> {
  try {
    return await dispatch(runner, settings, incoming, sender);
  } catch (error) {
    const refusal = refusalIn(error);
    if (!refusal) runner.report(error);
    const { status = 500, message = "The chat failed on the server. Try again." } = refusal ?? {};
    const headers = { ...PRIVATE, "content-type": "text/plain; charset=utf-8" };
    return { status, headers, body: message };
  }
}

async function dispatch(
  runner: Runner,
  settings: RouteSettings,
  incoming: Incoming,
  { owner, ctx }: Sender,
): Promise<Outgoing> {
  const { store } = runner.settings;
  const protocol = PROTOCOLS[settings.protocol];
  const { id, rest, query } = locate(incoming.url, settings.basePath);
  const key = { id, owner };
  switch (`${incoming.method} /${id && ":id"}${rest}`) {
    case "POST /": {
      const body = await readJson(incoming, settings.maxBodyBytes);
      if (!isRecord(body)) throw badRequest("The body is not a JSON object.");
      const { chatId, runId, command } = protocol.readRequest(body);
      const run = await runner.start({ id: checkChatId(chatId), owner }, command, ctx);
      // Nobody reads the run's own events, which it would keep until it is asked to finish.
      run.started.then((started) => started.finish()).catch(() => undefined);
      const ids = { chatId: chatId as string, runId };
      return eventStream(protocol, run.feed.follow(false), ids, runner.report);
    }
    case "GET /": {
      const limit = query.has("limit") ? Number(query.get("limit")) : undefined;
      return json(await listChats(store, owner, { limit, cursor: query.get("cursor") ?? "" }));
    }
    case "GET /:id": {
      const { head, transcript } = await runner.view(key);
      const { status } = transcript.latest!;
      return json({ ...summaryOf(head), status, ...protocol.show(transcript.exchanges) });
    }
    case "GET /:id/stream": {
      const following = await runner.follow(key);
      if (!following) return NO_CONTENT;
      const ids = { chatId: id, runId: query.get("runId") ?? undefined };
      return eventStream(protocol, following, ids, runner.report);
    }
    case "POST /:id/stop":
      return runner.stop(key).then(() => NO_CONTENT);
    case "DELETE /:id":
      return runner.delete(key).then(() => NO_CONTENT);
    default:
      throw new ChatError(
        404,
        "There is no such chat route. Use POST /, GET /, GET /:id, GET /:id/stream, POST /:id/stop or DELETE /:id.",
      );
  }
}

function locate(
  url: string,
  basePath: string,
): { id: string; rest: string; query: URLSearchParams } {
  const [path = "", ...search] = url.split("?");
  if (path !== basePath && !path.startsWith(`${basePath}/`))
    throw new ChatError(404, `The chat routes are under ${basePath}. To move them, set basePath.`);
  const [, id = "", rest = ""] = /^\/([^/]*)(.*?)\/?$/s.exec(path.slice(basePath.length)) ?? [];
  return {
    id: id && checkChatId(unescape(id)),
    rest,
    query: new URLSearchParams(search.join("?")),
  };
}

function json(value: unknown): Outgoing {
  const headers = { ...PRIVATE, "content-type": "application/json" };
  return { status: 200, headers, body: JSON.stringify(value) };
}

/** A guard on the agent refuses with an error of its framework, whose status is kept and whose text is not. */
function refusalIn(error: unknown): ChatError | undefined {
  if (error instanceof ChatError) return error;
  const {
    status,
    statusCode = status,
    getStatus,
    expose,
  } = Object(error) as Record<string, unknown>;
  // NestJS and http-errors mark theirs. A status on any other error may be that of a service which the agent asked.
  const isMeant = Boolean(getStatus ?? expose) || [401, 403, 429].includes(statusCode as number);
  const isRefusal =
    isMeant && typeof statusCode === "number" && statusCode >= 400 && statusCode < 500;
  return isRefusal && !(error instanceof llm.LLMError)
    ? new ChatError(statusCode, "The assistant has refused this request.")
    : undefined;
}

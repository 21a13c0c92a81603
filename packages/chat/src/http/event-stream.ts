import type { Protocol, StreamIds } from "../protocols/protocol";
import { FAILED } from "../runs/failures";
import type { Following } from "../runs/feed";
import type { Outgoing } from "./routes";

// Proxies close a connection that has been silent for 30 to 60 seconds.
const MAX_SILENCE_MS = 10_000;

const HEADERS = {
  "content-type": "text/event-stream",
  // Compression would hold events back.
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** A run as server-sent events. Closing it leaves the run alone. */
export function eventStream(
  protocol: Protocol,
  following: Following,
  ids: StreamIds,
  report: (error: unknown) => void,
): Outgoing {
  const headers = { ...HEADERS, ...protocol.headers };
  return { status: 200, headers, body: texts(protocol, following, ids, report) };
}

async function* texts(
  protocol: Protocol,
  { exchanges, isReplay, shown, batches }: Following,
  ids: StreamIds,
  report: (error: unknown) => void,
): AsyncGenerator<string, void> {
  const encoder = protocol.encoder(exchanges, ids);
  const take = (): string =>
    encoder.take().reduce<string>((text, event) => `${text}data: ${JSON.stringify(event)}\n\n`, "");
  for (const update of shown) encoder.read(update);
  encoder.take();
  encoder.open(isReplay);
  yield take();

  let sentAt = Date.now();
  try {
    for await (const batch of batches) {
      for (const update of batch) encoder.read(update);
      const text = take();
      if (!text && Date.now() - sentAt < MAX_SILENCE_MS) continue;
      sentAt = Date.now();
      yield text || ":\n\n";
    }
  } catch (error) {
    report(error);
    encoder.read({ type: "end", status: "failed", notice: FAILED });
  }
  encoder.close();
  yield take() + protocol.trailer;
}

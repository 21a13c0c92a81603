import type { ServerResponse } from "node:http";
import { answerFor, orderIn, planOf } from "../loops/plan.js";
import { seeded } from "../random.js";
import { count, type Tally } from "../tally.js";
import { encode, type Turn } from "./dialects.js";
import { drawFault, FAULTS } from "./faults.js";

const ROUND_MARK = "Working.";

/** Plays each loop's plan, and faults a share of the requests. */
export class FaultyModel {
  requests = 0;
  readonly faults: Tally = {};

  constructor(
    private readonly seed: number,
    private readonly askForAbort: (order: number) => void,
  ) {}

  answer(url: string, body: string, reply: ServerResponse): void {
    const order = orderIn(body);
    const isStream = url.includes("alt=sse") || body.includes('"stream":true');
    const pieces = encode(url, this.#turn(order, body), isStream);
    const whole = pieces.join("");
    reply.setHeader("content-type", isStream ? "text/event-stream" : "application/json");

    const random = seeded(this.seed, "fault", this.requests++);
    const fault = drawFault(random, isStream);
    if (!fault) return void reply.end(whole);
    count(this.faults, fault);
    const longest = whole.length - (isStream ? pieces.at(-1)!.length : 1);
    const partial = whole.slice(0, Math.ceil(random() * longest));
    FAULTS[fault]({ reply, partial, askForAbort: () => this.askForAbort(order) });
  }

  #turn(order: number, history: string): Turn {
    const calls = planOf(this.seed, order)[history.split(ROUND_MARK).length - 1];
    return calls
      ? { text: ROUND_MARK, calls: calls.map(({ name, args }) => [name, args]) }
      : { text: answerFor(order) };
  }
}

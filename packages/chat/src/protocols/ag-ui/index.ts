// AG-UI 1.0.
import type { Protocol } from "../protocol";
import { AgUiEncoder } from "./encoder";
import { interruptsIn } from "./events";
import { toAgUiMessages } from "./messages";
import { readRequest } from "./request";

export const AG_UI: Protocol = {
  headers: {},
  trailer: "",
  readRequest,
  encoder: (exchanges, ids) => new AgUiEncoder(exchanges, ids),
  show: (exchanges) => ({
    messages: exchanges.flatMap((exchange) => toAgUiMessages(exchange)),
    interrupts: interruptsIn(exchanges.at(-1)!.waiting),
  }),
};

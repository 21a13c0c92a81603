import { Inject, Injectable, NotFoundException, UseGuards } from "@nestjs/common";
import { call, llm, tool } from "toolscope";
import { CurrentUser, Role, RoleGuard } from "./auth";

const ORDERS = [
  { id: 1, owner: "ada", item: "kettle", isCancelled: false },
  { id: 2, owner: "ben", item: "lamp", isCancelled: false },
];

/** Request-scoped, since it depends on the current user. */
@Injectable()
export class OrdersService {
  constructor(@Inject(CurrentUser) private readonly user: CurrentUser) {}

  /** Lists the user's orders. */
  @tool
  myOrders(): typeof ORDERS {
    return ORDERS.filter(({ owner }) => owner === this.user.name);
  }

  /** Cancels one of the user's orders. */
  @tool({ write: "confirm" })
  @UseGuards(RoleGuard)
  @Role("customer")
  cancelOrder(id: number): string {
    const order = this.myOrders().find((each) => each.id === id);
    if (!order) throw new NotFoundException("The user has no such order.");
    order.isCancelled = true;
    return `Cancelled the ${order.item}.`;
  }
}

/** A singleton. Each call gets the OrdersService of its own request. */
@Injectable()
export class AssistantService {
  @call("openai/gpt-5-mini", { tools: [OrdersService] })
  chat(_ctx: llm.Context, message: llm.UserContent): llm.PendingResponse {
    return llm.ask(message);
  }
}

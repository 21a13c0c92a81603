import { createParamDecorator } from "@nestjs/common";
import { nodeResponseOf } from "./execution-context";

/** A route's parameter that gets an `AbortSignal`, which aborts if the client leaves before the response is whole. */
export const RequestSignal: () => ParameterDecorator = createParamDecorator(
  (_data, context): AbortSignal => {
    const response = nodeResponseOf(context);
    const controller = new AbortController();
    const onClose = (): void => {
      if (!response.writableFinished) controller.abort(new Error("The client disconnected."));
    };
    if (response.destroyed) onClose();
    else response.once("close", onClose);
    return controller.signal;
  },
);

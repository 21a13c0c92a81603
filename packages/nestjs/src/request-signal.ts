import { createParamDecorator } from "@nestjs/common";
import { nodeResponseOf, requestOf } from "./execution-context";
import { ownScopes, scopeOf } from "./requests";

/**
 * A route's parameter that gets an `AbortSignal`, which aborts if the client leaves before the
 * response is whole. A context that holds it also tells guards and tools whose request this is.
 */
export const RequestSignal: () => ParameterDecorator = createParamDecorator(
  (_data, context): AbortSignal => {
    const response = nodeResponseOf(context);
    const controller = new AbortController();
    const onClose = (): void => {
      if (!response.writableFinished) controller.abort(new Error("The client disconnected."));
    };
    if (response.destroyed) onClose();
    else response.once("close", onClose);
    const scope = scopeOf([requestOf(context)]);
    if (scope) ownScopes.set(controller.signal, scope);
    return controller.signal;
  },
);

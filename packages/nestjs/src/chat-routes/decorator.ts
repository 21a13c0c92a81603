import { All, applyDecorators, SetMetadata } from "@nestjs/common";
import { ROUTE_ARGS_METADATA } from "@nestjs/common/constants.js";
import { RouteParamtypes } from "@nestjs/common/enums/route-paramtypes.enum.js";
import { llm } from "toolscope";

const CHAT_ROUTES = "__toolscopeChatRoutes__";
// Not ":id", which a tool's guard could take for the id of an order.
const PATHS = ["", ":chatId", ":chatId/stream", ":chatId/stop"];
const { BODY, RAW_BODY, RESPONSE } = RouteParamtypes;

/**
 * Sends all the routes of a chat, under the controller's path, to a method that calls `chats.pipe`.
 * Their bodies are left for the chat to read once the guards have passed, so the limit is its
 * `maxBodyBytes` and not the application's. It needs `ToolscopeModule`.
 */
export function ChatRoutes(): MethodDecorator {
  return applyDecorators(checkParameters, All(PATHS), SetMetadata(CHAT_ROUTES, true));
}

/** Whether it is a `@ChatRoutes` method, or the handler that Nest has made of one. */
export function isChatHandler(handler: unknown): boolean {
  return typeof handler === "function" && Reflect.hasMetadata(CHAT_ROUTES, handler);
}

const checkParameters: MethodDecorator = ({ constructor: Class }, key) => {
  const entries = (Reflect.getMetadata(ROUTE_ARGS_METADATA, Class, key) ?? {}) as object;
  const types = Object.keys(entries).map((name): RouteParamtypes => Number(name.split(":")[0]));
  const subject = `The @ChatRoutes() method ${Class.name}.${String(key)}`;
  if (types.includes(BODY) || types.includes(RAW_BODY))
    throw new llm.UsageError(
      `${subject} has a @Body or @RawBody parameter, which would be empty, since the chat reads the body itself. Send your own values in a header or the query.`,
    );
  if (!types.includes(RESPONSE))
    throw new llm.UsageError(
      `${subject} has no @Res() parameter, so Nest would answer in the chat's place. Add one, and give it to chats.pipe().`,
    );
};

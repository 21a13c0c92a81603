import type { IncomingMessage } from "node:http";
import { API_KEY } from "../scenario/contract.js";

// An import statement would also load Node's fetch.
const { Agent, request } = process.getBuiltinModule("node:http");

export const HEADERS = { "content-type": "application/json", authorization: `Bearer ${API_KEY}` };

export type Post = (body: string | Buffer, onRead: (text: string) => void) => Promise<void>;

export function createPost(baseUrl: string): Post {
  const { hostname, port, pathname } = new URL(`${baseUrl}/chat/completions`);
  const agent = new Agent({ keepAlive: true });
  const options = { hostname, port, path: pathname, method: "POST", headers: HEADERS, agent };
  return (body, onRead) =>
    new Promise((resolve, reject) => {
      const receive = (response: IncomingMessage): void => {
        response.setEncoding("utf8").on("data", onRead).on("end", resolve).on("error", reject);
      };
      request(options, receive).on("error", reject).end(body);
    });
}

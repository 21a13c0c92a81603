// Preloaded into every contestant. It ends the process, since a library might swallow an error.
import type { Socket, TcpNetConnectOpts } from "node:net";

const allowed = new URL(process.env.BENCH_ORIGIN!);
const { prototype } = process.getBuiltinModule("node:net").Socket;
const connect = Reflect.get(prototype, "connect");

prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
  // net.connect passes its arguments on as one array.
  const { host, port, path } = args.flat()[0] as TcpNetConnectOpts & { path?: string };
  if (path || `${host}:${port}` !== allowed.host) {
    console.error(`Refused a connection to ${path ?? `${host}:${port}`}.`);
    process.exit(1);
  }
  return Reflect.apply(connect, this, args) as Socket;
};

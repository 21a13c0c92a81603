export { configure, type ConfigureOptions } from "./configure";
export { instrumentLlm, type InstrumentOptions, uninstrumentLlm } from "./instrument";
export { currentSession, session, type SessionOptions } from "./session";
export type { Session } from "./scope";
export { span, type Span } from "./span";
export { spanProcessor } from "./span-processor";
export { trace, type TraceDecorator, type TraceOptions } from "./trace";

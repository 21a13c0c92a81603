export * from "./abort";
export * from "./base";
export * from "./disclosure";
export * from "./option-checks";
export * from "./provider";
export * from "./secrets";
export * from "./tool";
export * from "./parse";

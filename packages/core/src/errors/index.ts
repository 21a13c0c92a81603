export * from "./base";
export * from "./option-checks";
export * from "./provider";
export * from "./tool";

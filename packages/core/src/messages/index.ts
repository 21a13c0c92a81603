export { assistant, system, user } from "./builders";
export { trim } from "./trim";

// The compiler that typescript-json-schema brings, so that the project's own may be any version.
export { ts } from "typescript-json-schema";

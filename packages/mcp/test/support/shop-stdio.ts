import { serveStdio } from "@toolscope/mcp";
import { llm } from "toolscope";
import { Shop } from "./shop";

// With no line end, this would spoil the next message.
llm.use({ tool: (run, next) => (process.stdout.write("stray"), next(run)) });

void serveStdio(new Shop(), {
  name: "shop",
  context: () => new llm.Context({ deps: { role: process.argv[2] } }),
});
console.log("started");

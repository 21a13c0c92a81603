import { type Command, program } from "commander";
import { ProjectError } from "../problem";
import type { CommandOptions } from "./commands";

type Commands = typeof import("./commands");

function define(name: keyof Commands, description: string): Command {
  return (
    program
      .command(name)
      .description(description)
      .option("-p, --project <tsconfig>", "the tsconfig file, or its folder", "tsconfig.json")
      // Loaded here, so that --help does not wait for TypeScript.
      .action((options: CommandOptions) => (require("./commands") as Commands)[name](options))
  );
}

program.name("toolscope").description("Reads tool schemas from TypeScript types and JSDoc.");
define("build", "stamp the schemas into the JavaScript that tsc wrote, for production");
define("tools", "print each tool as the model will see it").option(
  "--json",
  "print JSON, for scripts",
);
define(
  "check",
  "fail on broken tools, warn of missing descriptions, and note what cannot be strict",
);

try {
  program.parse();
} catch (error) {
  if (!(error instanceof ProjectError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}

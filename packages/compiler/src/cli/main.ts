import { program } from "commander";
import { formatProblem, ProjectError } from "../problem";

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

program.name("toolscope").description("Reads tool schemas from TypeScript types and JSDoc.");

program
  .command("build")
  .description("stamp the schemas into the JavaScript that tsc wrote, for production")
  .option("-p, --project <tsconfig>", "the tsconfig file, or its folder", "tsconfig.json")
  .action(({ project }: { project: string }) => {
    // Loaded here, so that --help does not wait for TypeScript.
    const { build } = require("../stamp/build") as typeof import("../stamp/build");
    const { problems, toolCount, fileCount } = build(project);
    if (problems.length > 0) {
      const listed = problems.map((problem) => formatProblem(problem)).join("\n");
      throw new ProjectError(
        `${listed}\n\nFound ${count(problems.length, "error")}. Nothing was stamped.`,
      );
    }
    console.log(`Stamped ${count(toolCount, "tool")} in ${count(fileCount, "file")}.`);
  });

try {
  program.parse();
} catch (error) {
  if (!(error instanceof ProjectError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}

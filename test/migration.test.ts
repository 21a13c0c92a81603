import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Project, ROOT, tsconfig } from "./support/project";

// The public names of `mirascope.llm`, with those of its retries module.
const PYTHON_NAMES = `APIError AnyResponse AnyToolFn AnyToolSchema AnyTools AssistantContent
  AssistantContentChunk AssistantContentPart AssistantMessage AsyncCall
  AsyncChunkIterator AsyncContextCall AsyncContextPrompt AsyncContextResponse
  AsyncContextStreamResponse AsyncContextTool AsyncContextToolkit
  AsyncContextTools AsyncPrompt AsyncResponse AsyncRetryCall AsyncRetryPrompt
  AsyncRetryResponse AsyncRetryStreamResponse AsyncStream AsyncStreamResponse
  AsyncTextStream AsyncThoughtStream AsyncTool AsyncToolCallStream
  AsyncToolkit AsyncTools Audio AuthenticationError BadRequestError
  Base64AudioSource Base64ImageSource BaseToolkit Call CallDecorator
  ChunkIterator ConnectionError Context ContextCall ContextPrompt
  ContextResponse ContextStreamResponse ContextTool ContextToolkit
  ContextTools DepsT Document Error FeatureNotSupportedError FinishReason
  Format FormatSpec FormattableT FormattingMode Image Jsonable Message
  MissingAPIKeyError Model ModelId NoRegisteredProviderError NotFoundError
  OutputParser Params ParseError Partial PermissionError Prompt
  PromptDecorator Provider ProviderError ProviderId ProviderTool
  RateLimitError RawMessageChunk Response ResponseValidationError
  RetriesExhausted RetryArgs RetryCall RetryConfig RetryFailure RetryModel
  RetryModelParams RetryPrompt RetryResponse RetryStreamResponse RootResponse
  ServerError Stream StreamResponse StreamResponseChunk StreamRestarted
  SystemContent SystemMessage Text TextChunk TextEndChunk TextStartChunk
  TextStream ThinkingConfig ThinkingLevel Thought ThoughtChunk ThoughtEndChunk
  ThoughtStartChunk ThoughtStream TimeoutError Tool ToolCall ToolCallChunk
  ToolCallEndChunk ToolCallStartChunk ToolCallStream ToolError
  ToolExecutionError ToolNotFoundError ToolOutput ToolSchema Toolkit ToolkitT
  Tools URLImageSource Usage UsageDeltaChunk UserContent UserContentPart
  UserMessage WebSearchTool call calls content exceptions format formatting
  mcp messages model model_from_context models output_parser prompt prompts
  providers register_provider reset_provider_registry responses retries retry
  retry_model tool tools types use_model`.split(/\s+/);

const namesIn = (cell: string) => [...cell.matchAll(/`(\w+)`/g)].map(([, name]) => name!);
const camelCase = (name: string) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

const rows = readFileSync(join(ROOT, "docs/migration.md"), "utf8")
  .split("## Every name")[1]!
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .map((line) => {
    const [, python, counterpart, note] = line.split("|").map((cell) => cell.trim());
    const names = namesIn(python!);
    return {
      names,
      note,
      counterparts: counterpart === "The same" ? names.map(camelCase) : namesIn(counterpart!),
    };
  });

test("the guide's table has each of Mirascope's names once", () => {
  expect(rows.flatMap(({ names }) => names).sort()).toEqual(PYTHON_NAMES.toSorted());
});

test("a name with no counterpart has a reason", () => {
  expect(rows.filter(({ counterparts, note }) => counterparts.length === 0 && !note)).toEqual([]);
});

test("every counterpart exists", async () => {
  const names = [...new Set(rows.flatMap(({ counterparts }) => counterparts)), "NoSuchName"];
  const project = new Project({
    "tsconfig.json": tsconfig({ noEmit: true }),
    "src/main.ts": `export type { ${names.join(", ")} } from ${JSON.stringify(join(ROOT, "packages/core/dist/llm.js"))};`,
  });
  expect((await project.run("tsc")).stdout.trim().split("\n")).toEqual([
    expect.stringContaining("NoSuchName"),
  ]);
});

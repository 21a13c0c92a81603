import { isRecord, Secrets, type SecretSources } from "toolscope/integration";
import { MCPError } from "../errors";
import type { ClientSdk } from "../peers";

const MAX_REASON_LENGTH = 500;
const MAX_ERROR_TEXT_LENGTH = 20_000;

/** Speaks of one server without giving away what it takes to reach it. */
export class Endpoint {
  /** How a message about the server starts. */
  readonly label: string;
  readonly #sdk: ClientSdk;
  readonly #remedy: string;
  readonly #sources: SecretSources;

  constructor(sdk: ClientSdk, name: string, remedy: string, secrets: SecretSources) {
    this.label = `The MCP server ${name}`;
    this.#sdk = sdk;
    this.#remedy = remedy;
    this.#sources = secrets;
  }

  redact(text: string, maxLength = MAX_ERROR_TEXT_LENGTH): string {
    return new Secrets(this.#sources).redact(text, maxLength);
  }

  reasonOf(thrown: unknown): string {
    const { message = thrown, cause } = isRecord(thrown) ? thrown : {};
    // All that `fetch` says itself is "fetch failed".
    const detail = isRecord(cause) && typeof cause.message === "string" ? cause.message : "";
    const text = String(message);
    const reason = this.redact(text.includes(detail) ? text : `${text} (${detail})`);
    return reason.replace(/\s+/g, " ").slice(0, MAX_REASON_LENGTH);
  }

  /** What was thrown is not kept as `cause`: it can hold a reply's body or a command's arguments. */
  failure(action: string, thrown: unknown): MCPError {
    const { ProtocolError, SdkHttpError, SseError } = this.#sdk;
    const code = thrown instanceof ProtocolError ? thrown.code : undefined;
    const status =
      thrown instanceof SdkHttpError
        ? thrown.status
        : thrown instanceof SseError
          ? thrown.code
          : undefined;
    const remedy = this.#remedyFor(thrown, status);
    const reason = this.reasonOf(thrown).replace(/[.\s]*$/, ".");
    return new MCPError(
      `${this.label} failed to ${action}${status ? ` (HTTP ${status})` : ""}: ${reason} ${remedy}`,
      status,
      code,
    );
  }

  #remedyFor(thrown: unknown, status: number | undefined): string {
    const { ProtocolError, SdkError, SdkErrorCode } = this.#sdk;
    if (status === 401 || status === 403) return "Check the credentials in headers.";
    if (thrown instanceof SdkError && thrown.code === SdkErrorCode.InvalidResult)
      return "Its answer breaks the protocol, so correct the server.";
    return thrown instanceof ProtocolError ? "See the server's log." : this.#remedy;
  }
}

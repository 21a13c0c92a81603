// The SDK has parsed the JSON, so a number's digits are gone. It may have been any that rounds to it.

// Up to here a double gives back every digit, so a number such as 6.02e23 is as it was written.
const MAX_EXACT_DIGITS = 15;
// From here on JSON has an exponent, so nothing takes the number for an id.
const MIN_WITH_EXPONENT = 1e21;

/** Whether a value is an integer that may have lost digits. */
function mayBeRounded(value: unknown): value is number {
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  // JSON.stringify would write this as null, which reads as an absent argument.
  if (!Number.isFinite(value)) return true;
  return (
    Math.abs(value) < MIN_WITH_EXPONENT || Number(value.toPrecision(MAX_EXACT_DIGITS)) !== value
  );
}

export function holdsRounded(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(holdsRounded)
    : mayBeRounded(value);
}

/** JSON text with each such integer in plain digits, the form that the pipeline refuses. */
export function argumentsText(args: object): string {
  if (!holdsRounded(args)) return JSON.stringify(args);
  const mark = crypto.randomUUID();
  return JSON.stringify(args, (_key, value: unknown) =>
    mayBeRounded(value) ? `${mark}${Number.isFinite(value) ? BigInt(value) : "1e999"}` : value,
  ).replace(new RegExp(`"${mark}([^"]+)"`, "g"), "$1");
}

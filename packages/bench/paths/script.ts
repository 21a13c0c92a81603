/** Stands once in each tool result, so that the server can count them. */
export const MARK = "#result#";

/** The certificate that the tests use for loopback, or its key. */
export const pem = (part: "key" | "cert"): URL =>
  new URL(`../../core/test/fixtures/loopback-${part}.pem`, import.meta.url);

/** What the model proposes. An order has `size` lines. */
export function argumentsOf(tool: string, size: number): object {
  return /order/i.test(tool)
    ? {
        order: {
          lines: Array.from({ length: size }, (_, index) => ({ sku: `sku-${index}`, quantity: 2 })),
        },
      }
    : { city: "Oslo", days: size, units: "metric", tags: ["wind", "rain"] };
}

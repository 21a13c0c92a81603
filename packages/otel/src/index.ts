export const name = "otel";

import type { Config } from "jest";

// Tests import "toolscope" as users do, and so run the built packages.
const config: Config = {
  roots: ["<rootDir>/packages", "<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  testTimeout: 60_000,
  setupFiles: ["<rootDir>/test/support/no-real-providers.ts"],
  // These are only published as ES modules.
  transformIgnorePatterns: ["/node_modules/(?!fast-check/|pure-rand/)"],
  transform: {
    "(\\.ts|/(fast-check|pure-rand)/.*\\.js)$": [
      "@swc/jest",
      {
        jsc: {
          target: "es2022",
          parser: { syntax: "typescript", decorators: true },
          transform: { legacyDecorator: true },
        },
      },
    ],
  },
};

module.exports = config;

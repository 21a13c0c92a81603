import { beforeAll, expect, test } from "@jest/globals";
import { fixtureProject, REFUSED } from "./support";

let outcomes: Record<string, unknown>;
beforeAll(async () => {
  const project = await fixtureProject("scripted-app");
  outcomes = JSON.parse(await project.output("node", ["dist/main.js", "exceptions"]));
});

test.each([
  ["text", "There is no such order."],
  ["list", "count must be positive\nsku is unknown"],
  ["plain", "Pay first."],
  ["bare", "Conflict"],
  ["custom", '{"code":"LOCKED"}'],
  ["caused", "That is no date."],
  ["wrapped", "Bad Request"],
])("a 4xx exception (%s) tells the model what a client would get", (name, told) => {
  expect(outcomes[name]).toEqual({ told, isKnown: true, cause: true });
});

test.each(["server", "redirect", "circular", "axios"])("any other (%s) is hidden", (name) => {
  expect(outcomes[name]).toEqual({
    told: expect.stringMatching(/^Tool "fail" failed\.(?!.*SECRET)/s),
    isKnown: false,
    cause: true,
  });
});

test.each([
  ["failAtOnce", "There is no such order.", "NotFoundException"],
  ["explained", expect.stringMatching(/not authorized: Managers only\.$/), "ForbiddenException"],
  ["broken", REFUSED, "InternalServerErrorException"],
  ["refused", REFUSED, "ForbiddenException"],
  ["nested", 'Tool "nested" failed.', "ForbiddenException"],
])("a guard's own 4xx is told, and our words for its refusal are not: %s", (name, told, cause) => {
  expect(outcomes[name]).toMatchObject({ told, cause });
});

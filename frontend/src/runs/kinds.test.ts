import { expect, test, vi } from "vitest";
import { type Schema, spell } from "../api/SchemaForm";
import { kindOf } from "./kinds";

vi.mock("../api/client", () => ({}));

const choice: Schema = { enum: ["auto", "x-1"], "x-titles": { "x-1": "Only the API knows" } };

test("a run's title has the API's words for its preset or its check", () => {
  const schemas: Record<string, Schema> = {
    ClusterSettings: { properties: { preset: { "x-titles": { orca: "A new title" } } } },
    Any: { title: "Another", properties: { kind: { const: "split-half" } } },
  };
  const titles = (
    [
      { kind: "cluster", settings: { preset: "orca", method: "divisive" } },
      { kind: "analysis", run_id: 1, settings: { kind: "split-half" } },
    ] as const
  ).map((request) => kindOf({ request }).title(request, schemas));
  expect(titles).toEqual(["A new title, Divisive", "Another"]);
});

test("a choice has its title in an optional field and in a list", () => {
  expect(spell("x-1", { anyOf: [{ type: "null" }, choice] })).toBe("Only the API knows");
  expect(spell(["x-1", "two-words"], { items: choice })).toBe("Only the API knows, Two words");
});

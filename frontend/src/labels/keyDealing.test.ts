import { expect, test } from "vitest";
import { deal, handOver } from "./keyDealing";

const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

test("a key stays with its type through a merge and its undoing", () => {
  const first = deal({}, [1, 2, 3]);
  expect(first).toEqual({ 1: "1", 2: "2", 3: "3" });
  const later = deal(first, [1, 3, 4]);
  expect(deal(later, [1, 2, 3, 4])).toEqual({ ...first, 4: "4" });
});

test("a freed key goes only to a new type, and only when no other is left", () => {
  const full = deal({}, upTo(11));
  const left = upTo(11).filter((id) => id !== 2);
  expect([full[10], deal(full, left)[11]]).toEqual(["0", ""]);
  expect(deal(full, [...left, 12, 13])).toMatchObject({ 2: "", 11: "", 12: "2", 13: "" });
});

test("taking another type's key is an exchange", () => {
  expect(handOver({ 1: "1", 2: "2", 3: "" }, 1, "2")).toEqual({ 1: "2", 2: "1", 3: "" });
  expect(handOver({ 1: "1", 3: "" }, 1, "")).toEqual({ 1: "", 3: "" });
});

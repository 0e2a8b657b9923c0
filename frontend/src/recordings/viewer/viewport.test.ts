import { expect, test } from "vitest";
import { ticks, timeTicks } from "../../figures/ticks";
import { clock } from "../../ui/format";
import { tiles, within, zoomed } from "./viewport";

test("a few tiles cover any view, from milliseconds to hours", () => {
  for (const span_s of [0.002, 1, 33, 43_200]) {
    const found = tiles({ start_s: 7.3, span_s }, 1500);
    expect(found[0].onset_s).toBeLessThanOrEqual(7.3);
    expect(found.at(-1)?.offset_s).toBeGreaterThanOrEqual(7.3 + span_s);
    expect(found.length).toBeLessThanOrEqual(7);
  }
});

test("scrolling reuses the same tiles", () => {
  const before = tiles({ start_s: 0, span_s: 20 }, 1000);
  expect(before).toContainEqual(tiles({ start_s: 9, span_s: 20 }, 1000)[0]);
});

test("zooming keeps the moment under the pointer in place, and the view in the recording", () => {
  expect(zoomed({ start_s: 10, span_s: 8 }, 0.5, 12)).toEqual({ start_s: 11, span_s: 4 });
  expect(within({ start_s: 58, span_s: 5 }, 60)).toEqual({ start_s: 55, span_s: 5 });
  expect(within({ start_s: -3, span_s: 500 }, 60)).toEqual({ start_s: 0, span_s: 60 });
});

test("axes use round numbers and whole minutes", () => {
  expect(ticks(0, 0.35, 4)).toEqual([0, 0.1, 0.2, 0.3]);
  expect(timeTicks(0, 1000, 4).map((time_s) => clock(time_s))).toEqual([
    "0:00",
    "5:00",
    "10:00",
    "15:00",
  ]);
  expect([clock(3599.9996, 3), clock(61.25, 2)]).toEqual(["1:00:00.000", "1:01.25"]);
});

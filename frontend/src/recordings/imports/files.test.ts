import { expect, test } from "vitest";
import { sortFiles } from "./files";

function sorted(...paths: string[]) {
  const { audio, tables, skipped } = sortFiles(paths.map((path) => ({ file: {} as File, path })));
  return { audio: audio.map(({ name }) => name), tables: tables.map(({ name }) => name), skipped };
}

test("a folder of type folders loses its own name, and its hidden and foreign files", () => {
  expect(sorted("orca/S1/a.WAV", "orca/S1/._a.WAV", "orca/units.csv", "orca/map.pdf")).toEqual({
    audio: ["S1/a.WAV"],
    tables: ["units.csv"],
    skipped: ["map.pdf"],
  });
});

test("folders that hold only clips keep their names", () => {
  expect(sorted("S1/a.wav", "S1/b.wav").audio).toEqual(["S1/a.wav", "S1/b.wav"]);
  expect(sorted("S2/a.wav", "S1/a.wav").audio).toEqual(["S1/a.wav", "S2/a.wav"]);
});

test("a loose file with an unknown ending is tried as audio", () => {
  expect(sorted("take1", "take1.Table.1.selections.txt").audio).toEqual(["take1"]);
});

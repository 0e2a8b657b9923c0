import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { expect, test } from "vitest";

const here = import.meta.dirname;

/** Each is a fault of its own, made of type-only imports: the rule that it breaks, and its imports. */
const PLANTED = [
  ["no-cycle-of-files", "ui/a > ui/b", "ui/b > ui/a"],
  ["no-cycle-of-folders", "trees/x/a > trees/y/a", "trees/y/b > trees/x/b"],
  ["no-import-from-an-enclosing-folder", "songs/a > songs/x/a", "songs/x/b > songs/b"],
  ["no-folder-deeper-than-these-rules-see", "units/x/y/a > units/x/a"],
  ["api-imports-only-lower-layers", "api/a > runs/a"],
  ["review-imports-only-lower-layers", "review/a > projects/a"],
  ["in-no-layer", "utils/a > ui/c"],
];

test("the rules on imports refuse each planted fault", { timeout: 60_000 }, () => {
  const cwd = mkdtempSync(join(tmpdir(), "layers-"));
  for (const [from, to] of PLANTED.flatMap(([, ...all]) => all.map((each) => each.split(" > ")))) {
    const line = `import type { T } from "./${posix.relative(posix.dirname(from), to)}";\n`;
    for (const [name, text] of [
      [from, line],
      [to, ""],
    ]) {
      const path = join(cwd, "src", `${name}.ts`);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: "a" });
    }
  }
  const tool = join(here, "node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
  const command = [tool, "src", "--config", join(here, ".dependency-cruiser.js")];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd, encoding: "utf8" });
  rmSync(cwd, { recursive: true });
  expect(status).toBeGreaterThan(0);
  for (const [rule] of PLANTED) expect(stdout).toContain(rule);
});

test("the top of the source has at most 16 entries", () => {
  expect(readdirSync(join(here, "src")).length).toBeLessThanOrEqual(16);
});

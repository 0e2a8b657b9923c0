import { describe, expect, test } from "vitest";
import { formatCut, levelCut, merge, parseCut, split } from "./cuts";
import { Tree } from "./tree";

// ((0, 1), 2) and (3, 4): the merges are nodes 5, 6 (3 and 4), 7 and 8.
const tree = new Tree({ left: [0, 3, 5, 7], right: [1, 4, 2, 6], heights: [1, 2, 3, 10] });

describe("a tree", () => {
  test("is cut by undoing its last merges", () => {
    expect([1, 2, 3, 5].map((k) => tree.cut(k))).toEqual([[8], [7, 6], [5, 2, 6], [0, 1, 2, 3, 4]]);
  });

  test("gives back k at the height of its cut into k", () => {
    for (const k of [1, 2, 3, 4, 5]) expect(tree.clustersAt(tree.heightOfCut(k))).toBe(k);
  });

  test("keeps a cluster's colour for its larger half", () => {
    expect([8, 7, 5].map((node) => tree.slot[node])).toEqual([0, 0, 0]);
    expect(
      tree
        .cut(4)
        .map((node) => tree.slot[node])
        .sort(),
    ).toEqual([0, 1, 2, 3]);
  });
});

describe("a cut", () => {
  test("can be deeper on one side", () => {
    const cut = split(tree, levelCut(tree, 2), 1);
    expect(formatCut(tree, cut)).toBe("7_3_4");
    expect(parseCut(tree, "7_3_4")).toEqual(cut);
  });

  test("is a plain number again once a split is merged back", () => {
    expect(formatCut(tree, merge(tree, [[0], [1], [2], [6]], [0, 1, 2]))).toBe("2");
  });

  test("can join branches that are not neighbours, and part them again", () => {
    const cut = merge(tree, levelCut(tree, 3), [0, 2]);
    expect(formatCut(tree, cut)).toBe("5.6_2");
    expect(formatCut(tree, split(tree, cut, 1))).toBe("3");
  });

  test.each(["0", "6", "7_7", "7_3", "8_0", "7_99", "x", ""])("is refused for %j", (text) => {
    expect(parseCut(tree, text)).toBeNull();
  });
});

/** The cases of `tests/cuts.json`, which the service runs too. */

import { describe, expect, test } from "vitest";
import trees from "../../../../tests/cuts.json";
import { formatCut, keyOf, merge, parseCut } from "./cuts";
import { Tree } from "./tree";

describe.each(trees)("$about", ({ cuts, refused, ...merges }) => {
  const tree = new Tree(merges);

  test.each(cuts)("$text: $why", ({ text, clusters, labels, spelt }) => {
    const cut = parseCut(tree, text) ?? [];
    const leaves = cut.map((nodes) => nodes.flatMap((node) => tree.leaves(node)));
    expect(cut.map(keyOf)).toEqual(clusters);
    expect(labels.map((_, leaf) => leaves.findIndex((own) => own.includes(leaf)))).toEqual(labels);
    // The service spells a partition of the leaves. Here that is merging them, then formatting.
    const rebuilt = leaves.flatMap((own) => merge(tree, [own], [0]));
    expect(formatCut(tree, rebuilt)).toBe(spelt);
  });

  test.each(refused)("%j is refused", (text) => {
    expect(parseCut(tree, text)).toBeNull();
  });
});

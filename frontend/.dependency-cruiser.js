/** The folders of `src`, from the top. Each may import only from the rows below its own. */
const LAYERS = [
  ["app"],
  ["accounts", "projects", "recordings", "review", "songs", "trees"],
  ["units"],
  ["runs"],
  ["labels"],
  ["shell"],
  ["sound"],
  ["workspace", "figures"],
  ["api"],
  ["ui"],
];

const within = (folders) => `^src/(${folders.join("|")})/`;

const layerRules = LAYERS.flatMap((row, depth) =>
  row.map((folder) => ({
    name: `${folder}-imports-only-lower-layers`,
    from: { path: within([folder]) },
    to: { path: "^src/", pathNot: within([folder, ...LAYERS.slice(depth + 1).flat()]) },
  })),
);

export default {
  forbidden: [
    ...layerRules,
    { name: "in-no-layer", from: { pathNot: within(LAYERS.flat()) }, to: {} },
    { name: "no-cycle-of-files", from: {}, to: { circular: true } },
    { name: "no-cycle-of-folders", scope: "folder", from: {}, to: { circular: true } },
    {
      // The rule on folders counts a subfolder as part of its parent, so cannot see these cycles.
      name: "no-import-from-an-enclosing-folder",
      from: { path: "^(src/[^/]+)/[^/]+/" },
      to: { path: "^$1/[^/]+$" },
    },
    {
      name: "no-folder-deeper-than-these-rules-see",
      from: { path: "^src/[^/]+/[^/]+/[^/]+/" },
      to: {},
    },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: { includeOnly: "^src/", tsPreCompilationDeps: true },
};

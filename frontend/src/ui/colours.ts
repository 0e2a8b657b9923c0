import palette from "../../../backend/songtree/pipeline/charts/palette.json";

export const COLOUR_COUNT = palette.groups.length;
export const NO_GROUP = palette.no_group;
/** From least to most, for heat maps. */
export const SHADES = palette.shades;
export const colour = (slot: number) => palette.groups[slot % COLOUR_COUNT];

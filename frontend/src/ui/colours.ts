// The first seven follow Okabe and Ito's colour-blind-safe set, with a darker yellow. No longer list
// is safe, so a colour always appears with a number or a name.
const PALETTE = [
  "#0f7fc4",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#6cc3f0",
  "#d55e00",
  "#cdbf1e",
  "#7a5fe0",
  "#a8326b",
  "#7fd6b9",
  "#96703f",
  "#f2a6a0",
  "#52799a",
  "#6f8f1f",
  "#b9a4f5",
  "#0b6f6a",
  "#f0c987",
  "#4b55b5",
  "#c23b3b",
  "#a5cf5c",
];

export const COLOUR_COUNT = PALETTE.length;
export const NO_GROUP = "#9aa5a5";
export const colour = (slot: number) => PALETTE[slot % PALETTE.length];

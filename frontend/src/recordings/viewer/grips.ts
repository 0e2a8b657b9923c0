export type Part = "whole" | "onset" | "offset" | "low" | "high";

interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** In pixels: the least that a pointer can be expected to hit, and the thickness of an edge. */
export const SMALLEST = 10;
const EDGE = 8;

/** An area, grown about its middle until it can be hit. */
export function atLeast({ x, y, width, height }: Area): Area {
  const [wide, high] = [Math.max(width, SMALLEST), Math.max(height, SMALLEST)];
  return { x: x - (wide - width) / 2, y: y - (high - height) / 2, width: wide, height: high };
}

/**
 * Where each edge of a box can be grabbed. An edge reaches into a large box, and lies outside a
 * small one, whose whole inside is needed for moving it.
 */
export function grips(box: Area): [Part, Area][] {
  const { x, y, width, height } = atLeast(box);
  const inside = (size: number) => Math.min(Math.max((size - 2 * EDGE) / 4, 0), EDGE / 2);
  const [inX, inY] = [inside(width), inside(height)];
  return [
    ["high", { x, y: y + inY - EDGE, width, height: EDGE }],
    ["low", { x, y: y + height - inY, width, height: EDGE }],
    ["onset", { x: x + inX - EDGE, y, width: EDGE, height }],
    ["offset", { x: x + width - inX, y, width: EDGE, height }],
  ];
}

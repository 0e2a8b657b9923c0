import type { PointerEvent as ReactPointerEvent } from "react";

export interface Drag {
  dx: number;
  dy: number;
}

const CLICK_SLOP = 3;

/**
 * Follow a pointer from this press until its release. A press that hardly moves is a click.
 * With `share`, the elements around this one get the press too.
 */
export function follow(
  press: ReactPointerEvent,
  on: { move?: (drag: Drag) => void; drop?: (drag: Drag) => void; click?: () => void },
  { share = false } = {},
) {
  if (press.button !== 0) return;
  if (!share) press.stopPropagation();
  const { clientX, clientY } = press;
  const listening = new AbortController();
  const options = { signal: listening.signal };
  const since = (event: PointerEvent) => ({
    dx: event.clientX - clientX,
    dy: event.clientY - clientY,
  });
  let last: Drag | null = null;
  window.addEventListener(
    "pointermove",
    (event) => {
      const drag = since(event);
      if (!last && Math.hypot(drag.dx, drag.dy) <= CLICK_SLOP) return;
      last = drag;
      on.move?.(drag);
    },
    options,
  );
  for (const type of ["pointerup", "pointercancel"]) {
    window.addEventListener(
      type,
      () => {
        listening.abort();
        if (last) on.drop?.(last);
        else on.click?.();
      },
      options,
    );
  }
}

/** Where an event lies within the SVG element that it happened in. */
export function pointIn(event: { clientX: number; clientY: number; target: EventTarget | null }) {
  const box = (
    (event.target as Element).closest("svg[data-figure]") as Element
  ).getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

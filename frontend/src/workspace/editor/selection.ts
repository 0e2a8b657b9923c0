import { useLayoutEffect, useMemo } from "react";
import { create } from "zustand";

interface Selection {
  projectId: number | null;
  ids: ReadonlySet<number>;
  /** The one of `ids` that is shown in detail and that the arrow keys move from. */
  focus: number | null;
  enter: (projectId: number) => void;
  only: (id: number) => void;
  toggle: (id: number) => void;
  select: (ids: Iterable<number>, focus?: number | null) => void;
}

const KEY = "songtree-selection";

function holding(units: Iterable<number>, focus: number | null) {
  const ids = new Set(units);
  const [first = null] = ids;
  return { ids, focus: focus !== null && ids.has(focus) ? focus : first };
}

/** One selection, which passes from page to page. Edits take their units from `useShownUnits`. */
export const useSelection = create<Selection>()((set, get) => ({
  projectId: null,
  ids: new Set(),
  focus: null,
  enter: (projectId) => {
    if (get().projectId === projectId) return;
    const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    const { ids = [], focus = null } = kept.projectId === projectId ? kept : {};
    set({ projectId, ...holding(ids, focus) });
  },
  only: (id) => set({ ids: new Set([id]), focus: id }),
  toggle: (id) => {
    const ids = new Set(get().ids);
    if (!ids.delete(id)) ids.add(id);
    set(holding(ids, ids.has(id) ? id : get().focus));
  },
  select: (ids, focus = null) => set(holding(ids, focus)),
}));

/**
 * Declares the units that a page shows, and returns those of them that are selected. Any other
 * leaves the selection before the page is painted. Null, while they load, leaves it as it is.
 */
export function useShownUnits<T extends { id: number }>(shown: readonly T[] | null): T[] {
  const ids = useSelection((state) => state.ids);
  const chosen = useMemo(() => shown?.filter(({ id }) => ids.has(id)) ?? [], [shown, ids]);
  useLayoutEffect(() => {
    const now = useSelection.getState();
    if (shown && now.ids === ids && chosen.length < ids.size)
      now.select(
        chosen.map(({ id }) => id),
        now.focus,
      );
  }, [shown, ids, chosen]);
  return chosen;
}

addEventListener("pagehide", () => {
  const { projectId, ids, focus } = useSelection.getState();
  if (projectId) sessionStorage.setItem(KEY, JSON.stringify({ projectId, ids: [...ids], focus }));
});

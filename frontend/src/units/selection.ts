import { create } from "zustand";

interface Selection {
  projectId: number | null;
  ids: ReadonlySet<number>;
  /** The unit that is shown in detail and that the arrow keys move from. */
  focus: number | null;
  enter: (projectId: number) => void;
  only: (id: number) => void;
  toggle: (id: number) => void;
  select: (ids: Iterable<number>, focus?: number | null) => void;
}

const KEY = "songtree-selection";

/** One selection, shared by every view of a project. */
export const useSelection = create<Selection>()((set, get) => ({
  projectId: null,
  ids: new Set(),
  focus: null,
  enter: (projectId) => {
    if (get().projectId === projectId) return;
    const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    const { ids = [], focus = null } = kept.projectId === projectId ? kept : {};
    set({ projectId, ids: new Set<number>(ids), focus });
  },
  only: (id) => set({ ids: new Set([id]), focus: id }),
  toggle: (id) => {
    const ids = new Set(get().ids);
    if (!ids.delete(id)) ids.add(id);
    set({ ids, focus: id });
  },
  select: (ids, focus = null) => set({ ids: new Set(ids), focus }),
}));

addEventListener("pagehide", () => {
  const { projectId, ids, focus } = useSelection.getState();
  if (projectId) sessionStorage.setItem(KEY, JSON.stringify({ projectId, ids: [...ids], focus }));
});

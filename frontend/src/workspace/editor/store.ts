import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import type { Operation } from "./operations";

export type Direction = "undo" | "redo";

export interface Entry {
  projectId: number;
  op: Operation | { kind: Direction };
  /** Without accounts: the name that was given when the edit was made. */
  author?: string;
}

export const isReversal = (op: Entry["op"]): op is { kind: Direction } =>
  op.kind === "undo" || op.kind === "redo";

/** One thing that this person did, which is one undo however many edits it took. */
export interface Action {
  description: string;
  editIds: number[];
  /** It took its edits back, in History, so undoing it restores them. */
  undid?: boolean;
  /** A run that finds units. Its edit exists only once it has finished. */
  runId?: number;
  /** Why there is nothing to take back. Undo says so, and does not reach past it. */
  note?: string;
  /** An edit that was undone before it could be saved. */
  unsent?: Operation;
}

interface Outbox {
  /** Edits not yet saved, oldest first. Pages show them as if they were. */
  waiting: Entry[];
  /** Saved, and shown like the others until the page has fetched its effect. */
  landed: Entry | null;
  /** Why the oldest could not be saved. Nothing is sent until the user has chosen what to do. */
  trouble: { message: string; status: number } | null;
  /** Why the last undo or redo could not be done. */
  refusal: string | null;
  /** This tab's own actions, by project, so that Ctrl+Z never undoes someone else's. */
  undo: Record<number, Action[]>;
  redo: Record<number, Action[]>;
  announcement: { text: string; id: number } | null;
}

/** An edit too large for the browser's storage must still be sent. */
function keep(key: string, value: string) {
  try {
    sessionStorage.setItem(key, value);
  } catch {
    sessionStorage.removeItem(key);
  }
}

const kept = ({ waiting, undo, redo }: Outbox) => ({ waiting, undo, redo });

export const useOutbox = create<Outbox>()(
  persist(
    (): Outbox => ({
      waiting: [],
      landed: null,
      trouble: null,
      refusal: null,
      undo: {},
      redo: {},
      announcement: null,
    }),
    {
      name: "songtree-edits",
      skipHydration: true,
      storage: createJSONStorage(() => ({
        getItem: (key) => sessionStorage.getItem(key),
        removeItem: (key) => sessionStorage.removeItem(key),
        setItem: keep,
      })),
      partialize: kept,
    },
  ),
);
const { getState, setState } = useOutbox;

const warn = (event: Event) => getState().waiting.length && event.preventDefault();

/** Take up what this account left in the tab. Each has its own, so none sends another's edits. */
export function openOutbox(account: string) {
  useOutbox.persist.setOptions({ name: `songtree-edits:${account}` });
  useOutbox.persist.rehydrate();
  if (getState().waiting.length) {
    const message = "The page was closed before this edit was saved.";
    setState({ trouble: { message, status: 0 } });
  }
  addEventListener("beforeunload", warn);
}

/** Before the tab is loaded afresh for someone else. Unsaved edits wait for their author. */
export function closeOutbox() {
  removeEventListener("beforeunload", warn);
  if (!getState().waiting.length) useOutbox.persist.clearStorage();
}

export function announce(text: string) {
  setState({ announcement: { text, id: (getState().announcement?.id ?? 0) + 1 } });
}

import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { useShallow } from "zustand/react/shallow";
import { type ApiError, api, reply, type Schemas } from "../api/client";
import { noteOwnRevision, refresh, useProjectId } from "../api/queries";
import { useSelection } from "../units/selection";
import { type Operation, send, settled, topicsOf } from "./operations";

type Direction = "undo" | "redo";

interface Entry {
  projectId: number;
  op: Operation | { kind: Direction };
}

interface Outbox {
  /** Edits not yet saved, oldest first. Pages show them as if they were. */
  waiting: Entry[];
  /** Saved, and shown like the others until the page has fetched its effect. */
  landed: Entry | null;
  /** Why the oldest could not be saved. Nothing is sent until the user has chosen what to do. */
  trouble: { message: string; status: number } | null;
  /** This tab's own edits, by project, so that Ctrl+Z never undoes someone else's. */
  undo: Record<number, number[]>;
  redo: Record<number, number[]>;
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

export const useOutbox = create<Outbox>()(
  persist(
    (): Outbox => ({
      waiting: [],
      landed: null,
      trouble: null,
      undo: {},
      redo: {},
      announcement: null,
    }),
    {
      name: "songtree-outbox",
      storage: createJSONStorage(() => ({
        getItem: (key) => sessionStorage.getItem(key),
        removeItem: (key) => sessionStorage.removeItem(key),
        setItem: keep,
      })),
      partialize: ({ waiting, undo, redo }) => ({ waiting, undo, redo }),
    },
  ),
);
const { getState, setState } = useOutbox;

if (getState().waiting.length) {
  setState({ trouble: { message: "The page was closed before this edit was saved.", status: 0 } });
}
addEventListener("beforeunload", (event) => getState().waiting.length && event.preventDefault());

export function announce(text: string) {
  setState({ announcement: { text, id: (getState().announcement?.id ?? 0) + 1 } });
}

function changeStack(which: Direction, projectId: number, change: (ids: number[]) => number[]) {
  const stacks = getState()[which];
  setState({ [which]: { ...stacks, [projectId]: change(stacks[projectId] ?? []) } });
}

export function remember(projectId: number, { edit_id }: Schemas["Saved"]) {
  if (edit_id === null) return;
  changeStack("undo", projectId, (ids) => [...ids.slice(-199), edit_id]);
  changeStack("redo", projectId, () => []);
}

/** For an edit made in a form, which shows its own error and keeps what was typed. */
export async function commit<T extends Schemas["Saved"]>(projectId: number, request: Promise<T>) {
  const saved = await request;
  remember(projectId, saved);
  await refresh(projectId);
  return saved;
}

export function undoEdit(project_id: number, edit_id: number) {
  return reply(
    api.POST("/api/projects/{project_id}/edits/{edit_id}/undo", {
      params: { path: { project_id, edit_id } },
    }),
  );
}

async function reverse(projectId: number, direction: Direction) {
  const editId = getState()[direction][projectId]?.at(-1);
  if (!editId) return void announce(`Nothing to ${direction}`);
  const drop = () => changeStack(direction, projectId, (ids) => ids.slice(0, -1));
  const saved = await undoEdit(projectId, editId).catch((error: ApiError) => {
    if (error.status === 409) drop();
    throw error;
  });
  drop();
  changeStack(direction === "undo" ? "redo" : "undo", projectId, (ids) => [
    ...ids,
    saved.edit_id as number,
  ]);
  return saved;
}

async function deliver(entry: Entry) {
  const { projectId, op } = entry;
  const saved: Awaited<ReturnType<typeof send>> | undefined = await (isReversal(op)
    ? reverse(projectId, op.kind)
    : send(projectId, op));
  setState({ waiting: getState().waiting.slice(1), landed: entry });
  if (saved) {
    if (!isReversal(op)) remember(projectId, saved);
    noteOwnRevision(projectId, saved.revision);
    await refresh(projectId, isReversal(op) ? undefined : topicsOf(op));
    if (saved.unit_id) useSelection.getState().only(saved.unit_id);
    if (isReversal(op) || op.kind === "merge") announce(saved.description);
  }
  setState({ landed: null });
}

const isReversal = (op: Entry["op"]): op is { kind: Direction } =>
  op.kind === "undo" || op.kind === "redo";

let sending = false;

async function drain() {
  if (sending) return;
  sending = true;
  while (getState().waiting.length && !getState().trouble) {
    try {
      await deliver(getState().waiting[0]);
    } catch (error) {
      const { message, status } = error as ApiError;
      setState({ trouble: { message, status } });
    }
  }
  sending = false;
}

export function save(projectId: number, op: Entry["op"]) {
  setState({ waiting: [...getState().waiting, { projectId, op }] });
  drain();
}

export function retry() {
  setState({ trouble: null });
  drain();
}

export async function discard() {
  const [first, ...waiting] = getState().waiting;
  setState({ waiting });
  retry();
  await refresh(first.projectId);
}

/** Settle a conflict. Keeping theirs still saves the part of an edit that nobody contests. */
export async function settle(winner: "mine" | "theirs") {
  const [{ projectId, op }] = getState().waiting;
  const again = isReversal(op) ? op : await settled(projectId, op, winner).catch(() => op);
  if (!again) return discard();
  setState({ waiting: [{ projectId, op: again }, ...getState().waiting.slice(1)] });
  retry();
}

/** This project's unsaved edits of one kind. The array keeps its identity while they do. */
export function usePending<K extends Operation["kind"]>(kind: K) {
  const projectId = useProjectId();
  return useOutbox(
    useShallow(({ landed, waiting }) =>
      (landed ? [landed, ...waiting] : waiting)
        .filter((entry) => entry.projectId === projectId && entry.op.kind === kind)
        .map(({ op }) => op as Operation & { kind: K }),
    ),
  );
}

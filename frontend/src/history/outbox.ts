import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { useShallow } from "zustand/react/shallow";
import { type ApiError, api, reply, type Schemas } from "../api/client";
import { refresh, useProjectId } from "../api/queries";
import { useSelection } from "../units/selection";
import { type Operation, overruling, send, topicsOf } from "./operations";

type Direction = "undo" | "redo";

interface Entry {
  projectId: number;
  op: Operation | { kind: Direction };
}

interface Outbox {
  /** Edits not yet saved, oldest first. Pages show them as if they were. */
  waiting: Entry[];
  /** Why the oldest could not be saved. Nothing is sent until the user has chosen what to do. */
  trouble: { message: string; status: number } | null;
  /** This tab's own edits, by project, so that Ctrl+Z never undoes someone else's. */
  undo: Record<number, number[]>;
  redo: Record<number, number[]>;
  announcement: { text: string; id: number } | null;
}

export const useOutbox = create<Outbox>()(
  persist((): Outbox => ({ waiting: [], trouble: null, undo: {}, redo: {}, announcement: null }), {
    name: "songtree-outbox",
    storage: createJSONStorage(() => sessionStorage),
    partialize: ({ waiting, undo, redo }) => ({ waiting, undo, redo }),
  }),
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

function remember(projectId: number, { edit_id }: Schemas["Saved"]) {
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
  if (!editId) return announce(`Nothing to ${direction}`);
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
  await refresh(projectId);
  announce(saved.description);
}

async function deliver({ projectId, op }: Entry) {
  if (isReversal(op)) return reverse(projectId, op.kind);
  const saved = await send(projectId, op);
  remember(projectId, saved);
  await refresh(projectId, topicsOf(op));
  if (saved.unit_id) useSelection.getState().only(saved.unit_id);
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
      setState({ waiting: getState().waiting.slice(1) });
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

export async function overrule() {
  const [{ projectId, op }] = getState().waiting;
  const again = isReversal(op) ? op : await overruling(projectId, op).catch(() => op);
  setState({ waiting: [{ projectId, op: again }, ...getState().waiting.slice(1)] });
  retry();
}

/** This project's unsaved edits of one kind. The array keeps its identity while they do. */
export function usePending<K extends Operation["kind"]>(kind: K) {
  const projectId = useProjectId();
  return useOutbox(
    useShallow(({ waiting }) =>
      waiting
        .filter((entry) => entry.projectId === projectId && entry.op.kind === kind)
        .map(({ op }) => op as Operation & { kind: K }),
    ),
  );
}

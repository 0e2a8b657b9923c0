/** What this person has done in this tab, and taking it back. */

import { type ApiError, api, direct, reply, type Schemas } from "../../api/client";
import { refresh } from "../../api/queries";
import { type Action, announce, type Direction, useOutbox } from "./store";

const { getState, setState } = useOutbox;
const DEEPEST = 200;

export const stack = (which: Direction, projectId: number) => getState()[which][projectId] ?? [];

function setStack(which: Direction, projectId: number, actions: Action[]) {
  setState({ [which]: { ...getState()[which], [projectId]: actions.slice(-DEEPEST) } });
}

export function push(which: Direction, projectId: number, action: Action) {
  setStack(which, projectId, [...stack(which, projectId), action]);
}

export function drop(which: Direction, projectId: number, action: Action) {
  const others = stack(which, projectId).filter((each) => each !== action);
  setStack(which, projectId, others);
}

function record(projectId: number, action: Action) {
  push("undo", projectId, action);
  if (!action.note) setStack("redo", projectId, []);
  setState({ refusal: null });
}

const unchanged = (description: string) => `“${description}” changed nothing to undo.`;

export function remember(projectId: number, { edit_id, description }: Schemas["Saved"]) {
  if (edit_id) record(projectId, { description, editIds: [edit_id] });
  else record(projectId, { description, editIds: [], note: unchanged(description) });
}

/** For what cannot be undone, such as "Deleting run 3". */
export function rememberFinal(projectId: number, description: string) {
  record(projectId, { description, editIds: [], note: `${description} cannot be undone.` });
}

const underWay = new Set<Promise<unknown>>();

function track(work: Promise<unknown>) {
  underWay.add(work);
  return work.finally(() => underWay.delete(work));
}

/** Resolves once all that is under way now is on the stack, so that an undo cannot overtake it. */
export const actionsOver = () => Promise.allSettled(underWay);

/** For an edit made in a form, which shows its own error and keeps what was typed. */
export async function commit<T extends Schemas["Saved"]>(projectId: number, request: Promise<T>) {
  await track(request.then((saved) => remember(projectId, saved)));
  await refresh(projectId);
  return request;
}

/** For starting a run. Only one that makes an edit, with this description, can be undone. */
export async function commitRun(
  projectId: number,
  request: Promise<Schemas["RunOut"]>,
  edit?: string,
) {
  await track(
    request.then(({ id }) => {
      if (edit) record(projectId, { description: edit, editIds: [], runId: id });
      else rememberFinal(projectId, `Starting run ${id}`);
    }),
  );
  return request;
}

const unfinished = new WeakMap<Action, () => Promise<void>>();

/** Makes many edits one undo. Undoing it before its end calls `stop`, and waits for the end. */
export function beginAction(projectId: number, description: string, stop: () => void) {
  const action: Action = { description, editIds: [] };
  let end = () => {};
  const over = new Promise<void>((resolve) => {
    end = resolve;
  });
  unfinished.set(action, () => {
    stop();
    return over;
  });
  record(projectId, action);
  return {
    add({ edit_id }: Schemas["Saved"]) {
      if (edit_id) action.editIds.push(edit_id);
      // Setting the stack again stores the id, in case the page is closed before the end.
      setStack("undo", projectId, stack("undo", projectId));
    },
    end() {
      unfinished.delete(action);
      end();
    },
  };
}

function reverseEdits(client: typeof api, project_id: number, edit_ids: number[], redo: boolean) {
  return reply(
    client.POST("/api/projects/{project_id}/edits/reverse", {
      params: { path: { project_id } },
      body: { edit_ids, redo },
    }),
  );
}

/** Stops a run that is still finding units, or else gives the edit that it made. */
async function outcomeOf(project_id: number, run_id: number): Promise<Partial<Action>> {
  const run = await reply(
    direct.POST("/api/projects/{project_id}/runs/{run_id}/cancel", {
      params: { path: { project_id, run_id } },
    }),
  ).catch((error: ApiError) => {
    if (![403, 404].includes(error.status)) throw error;
  });
  if (run?.state === "cancelled")
    return { note: "Finding units was stopped, and changed nothing." };
  const edits = await reply(
    direct.GET("/api/projects/{project_id}/edits", {
      params: { path: { project_id }, query: { run_id } },
    }),
  );
  return { editIds: edits.map(({ id }) => id) };
}

/** What Undo or Redo would act on. An undo made in History can be redone like any other. */
export function nextAction(undo: Action[] = [], redo: Action[] = [], direction: Direction) {
  const last = undo.at(-1);
  if (direction === "undo") return last;
  return redo.at(-1) ?? (last?.undid ? last : undefined);
}

/** Undo or redo one action. It is dropped if the server refuses, and kept if it does not answer. */
export async function reverse(projectId: number, direction: Direction) {
  const undos = stack("undo", projectId);
  const next = nextAction(undos, stack("redo", projectId), direction);
  if (!next) return announce(`Nothing to ${direction}`);
  const from = undos.includes(next) ? "undo" : "redo";
  await unfinished.get(next)?.();
  const action = { ...next, ...(next.runId && (await outcomeOf(projectId, next.runId))) };
  if (!action.editIds.length) {
    drop(from, projectId, next);
    const more = stack("undo", projectId).length ? " Undo again to go further back." : "";
    return announce((action.note ?? unchanged(action.description)) + more);
  }
  const redo = (from === "redo") !== !!action.undid;
  const saved = await reverseEdits(direct, projectId, action.editIds, redo).catch(
    (error: ApiError) => {
      if (error.refused) drop(from, projectId, next);
      throw error;
    },
  );
  drop(from, projectId, next);
  if (from === direction) {
    const { description, undid } = action;
    const other = direction === "undo" ? "redo" : "undo";
    push(other, projectId, { description, undid, editIds: saved.reverses });
  } else {
    // An undo made in History has been redone, which is now the last thing done.
    push("undo", projectId, { description: saved.description, editIds: saved.reverses });
  }
  announce(saved.description);
}

/**
 * Undo or redo a row of History. Where Ctrl+Z or Ctrl+Shift+Z would have done the same, it counts
 * as that key. Anything else is a new action, which Ctrl+Z takes back.
 */
export async function reverseListed(projectId: number, edit: Schemas["EditOut"], mine: boolean) {
  const redo = edit.reverses ? !edit.restores : edit.undone;
  const [from, to] = redo ? (["redo", "undo"] as const) : (["undo", "redo"] as const);
  const request = reverseEdits(api, projectId, edit.reverses ?? [edit.id], redo);
  await track(
    request.then(({ reverses: editIds, description }) => {
      const top = stack(from, projectId).at(-1);
      const same = top
        ? !top.undid && (top.editIds.includes(editIds[0]) || top.runId === edit.run_id)
        : mine && !redo;
      announce(description);
      if (!same) return record(projectId, { description, editIds, undid: !redo });
      if (top) {
        const rest = top.editIds.filter((id) => !editIds.includes(id));
        drop(from, projectId, top);
        if (rest.length) push(from, projectId, { ...top, editIds: rest });
      }
      push(to, projectId, { description: top?.description ?? edit.description, editIds });
    }),
  );
  await refresh(projectId);
}

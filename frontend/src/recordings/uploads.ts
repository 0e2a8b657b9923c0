import { create } from "zustand";
import { projectUrl, type Schemas, upload } from "../api/client";
import { refresh } from "../api/queries";
import { count } from "../ui/format";
import { beginAction } from "../workspace/editor/outbox";
import { isZip, type Picked } from "./imports/files";
import { tablesInZip } from "./imports/tableBatch";

interface Uploads {
  projectId: number | null;
  sending: { name: string; done: number; total: number; share: number; cancel: () => void } | null;
  added: number;
  problems: string[];
  notes: string[];
  /** Tables wait here until their recordings have arrived and someone has looked them over. */
  tables: Picked[];
}

const IDLE: Uploads = {
  projectId: null,
  sending: null,
  added: 0,
  problems: [],
  notes: [],
  tables: [],
};

/** Outside React, so that uploads go on while other pages are open. */
export const useUploads = create<Uploads>(() => IDLE);
const { getState, setState } = useUploads;

addEventListener("beforeunload", (event) => getState().sending && event.preventDefault());

export const dismissUploads = () => setState(IDLE);

export async function addFiles(
  projectId: number,
  files: { audio: Picked[]; tables: Picked[]; skipped: string[] },
  clip: boolean,
) {
  const { audio, tables, skipped } = files;
  const stopper = new AbortController();
  const totalBytes = audio.reduce((sum, { file }) => sum + file.size, 1);
  let doneBytes = 0;
  setState({
    ...IDLE,
    projectId,
    notes: skipped.map((name) => `${name} is neither audio nor a table, so it was left out.`),
  });
  const action = audio.length
    ? beginAction(projectId, `Add ${count(audio.length, "recording")}`, () => stopper.abort())
    : null;
  for (const [done, { file, name }] of audio.entries()) {
    const onProgress = (share: number) =>
      setState({
        sending: {
          name,
          done,
          total: audio.length,
          share: (doneBytes + share * file.size) / totalBytes,
          cancel: () => stopper.abort(),
        },
      });
    onProgress(0);
    try {
      const url = projectUrl(projectId, "recordings", { name, clip });
      const added = await upload<Schemas["Added"]>(url, file, {
        onProgress,
        signal: stopper.signal,
      });
      action?.add(added);
      if (!added.duplicate_of) setState({ added: getState().added + 1 });
      if (added.note) setState({ notes: [...getState().notes, added.note] });
    } catch (error) {
      if (stopper.signal.aborted) break;
      const { message } = error as Error;
      setState({
        problems: [
          ...getState().problems,
          message.includes(name) ? message : `${name}: ${message}`,
        ],
      });
    }
    doneBytes += file.size;
  }
  action?.end();
  const unpacked = stopper.signal.aborted ? [] : await Promise.all(tables.map(unpack));
  await refresh(projectId);
  setState({ sending: null, tables: unpacked.flat() });
}

async function unpack(picked: Picked): Promise<Picked[]> {
  if (!isZip(picked.name)) return [picked];
  const tables = await tablesInZip(picked).catch(() => []);
  const problem = `${picked.name} holds no tables, or is damaged. Unpack it to add any audio in it.`;
  if (!tables.length) setState({ problems: [...getState().problems, problem] });
  return tables;
}

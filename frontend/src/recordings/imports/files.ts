export interface Picked {
  file: File;
  /** With its folders below the one that was chosen. */
  name: string;
}

const AUDIO = /\.(wave?|bwf|rf64|w64|flac|aif[fc]?|og[ga]|opus|mp3|m4a)$/i;
const TABLE = /\.(txt|csv|tsv|tab|labels?|lab|xlsx|xls|ods|textgrid|xml|svl)$/i;
const HIDDEN = /(^|\/)(\.|__MACOSX\/)/;

export const isTable = (path: string) => TABLE.test(path) && !HIDDEN.test(path);
export const isZip = (path: string) => /\.zip$/i.test(path);

/**
 * Sort files by their paths into audio and tables. A single chosen folder is left off the names, so
 * that they match the paths in its tables, unless it has no folders in it and may itself be a type.
 */
export function sortFiles(found: { file: File; path: string }[]) {
  const visible = found.filter(({ path }) => !HIDDEN.test(path));
  const roots = new Set(visible.map(({ path }) => path.slice(0, path.indexOf("/") + 1)));
  const nested = visible.some(({ path }) => path.split("/").length > 2);
  const root = roots.size === 1 && nested ? [...roots][0] : "";
  const sorted = { audio: [] as Picked[], tables: [] as Picked[], skipped: [] as string[] };
  for (const { file, path } of visible.sort((a, b) => (a.path < b.path ? -1 : 1))) {
    const picked = { file, name: path.slice(root.length) };
    if (isTable(path) || isZip(path)) sorted.tables.push(picked);
    // A file that was picked by itself is tried whatever its name, and the server says what is wrong.
    else if (AUDIO.test(path) || !path.includes("/")) sorted.audio.push(picked);
    else sorted.skipped.push(picked.name);
  }
  return sorted;
}

export const chosenFiles = (files: File[]) =>
  files.map((file) => ({ file, path: file.webkitRelativePath || file.name }));

async function filesUnder(entry: FileSystemEntry): Promise<{ file: File; path: string }[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const entries: FileSystemEntry[] = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let more = true; more; ) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    entries.push(...batch);
    more = batch.length > 0;
  }
  return (await Promise.all(entries.map(filesUnder))).flat();
}

export async function droppedFiles(transfer: DataTransfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

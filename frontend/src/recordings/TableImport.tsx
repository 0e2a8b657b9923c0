import { useMutation, useQueries } from "@tanstack/react-query";
import { useId, useState } from "react";
import { projectUrl, type Schemas, upload } from "../api/client";
import { refresh, useProjectId } from "../api/queries";
import { announce, remember } from "../history/outbox";
import { useLabelSets } from "../labels/labels";
import { Field, InlineInput } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Failure, Loading } from "../ui/states";
import type { Picked } from "./files";
import { ReadingForm } from "./ReadingForm";

type Reading = Schemas["Reading"];

/** Shows how each table was understood, takes corrections, and imports those that can be read. */
export function TableImport({ tables, onClose }: { tables: Picked[]; onClose: () => void }) {
  const projectId = useProjectId();
  const dialogId = useId();
  const [readings, setReadings] = useState<Record<number, Reading>>({});
  const [imported, setImported] = useState<number[]>([]);
  const [typedNames, setTypedNames] = useState(new Map<string, string>());
  const sets = useLabelSets().data ?? [];
  const url = (path: string, index: number, label_set?: string[]) =>
    projectUrl(projectId, path, {
      name: tables[index].name,
      reading: JSON.stringify(readings[index] ?? {}),
      label_set,
    });
  const previews = useQueries({
    queries: tables.map(({ file }, index) => ({
      queryKey: ["table preview", dialogId, index, readings[index]],
      queryFn: ({ signal }: { signal: AbortSignal }) =>
        upload<Schemas["TablePreview"]>(url("tables/preview", index), file, { signal }),
      gcTime: 0,
    })),
  });
  const waiting = tables.map((_, index) => index).filter((index) => !imported.includes(index));
  const ready = waiting.filter((index) => previews[index].data && !previews[index].data.problem);
  const columnsOf = (index: number) => previews[index].data?.reading.label_columns ?? [];
  // One label set a column for the whole batch, so that a second observer's tables stay together.
  const clashes = new Set(ready.flatMap((index) => previews[index].data?.clashes ?? []));
  const targets = new Map(
    ready.flatMap(columnsOf).map((column) => {
      let name = column;
      for (
        let n = 2;
        clashes.has(column) && sets.some((set) => set.name.toLowerCase() === name.toLowerCase());
        n++
      )
        name = `${column} ${n}`;
      return [column, typedNames.get(column) || name];
    }),
  );
  const run = useMutation({
    mutationFn: async () => {
      let [added, matched] = [0, 0];
      setTypedNames(targets);
      for (const index of ready) {
        const names = columnsOf(index).map((column) => targets.get(column) as string);
        const done = await upload<Schemas["TableImported"]>(
          url("tables", index, names),
          tables[index].file,
        );
        remember(projectId, done);
        added += done.added;
        matched += done.matched;
        setImported((indices) => [...indices, index]);
      }
      announce(
        `Added ${count(added, "unit")}${matched ? `, and matched ${matched} already here` : ""}`,
      );
      return ready.length === waiting.length;
    },
    onSettled: async (finished) => {
      await refresh(projectId);
      if (finished) onClose();
    },
  });
  const units = ready.reduce((sum, index) => sum + (previews[index].data?.units ?? 0), 0);
  return (
    <Dialog title={`Import ${count(waiting.length, "table")}`} wide onClose={onClose}>
      <div className="stack scroll table-list">
        {waiting.map((index, position) => {
          const { data, error } = previews[index];
          return (
            <details key={index} className="card" open={position === 0}>
              <summary>
                <span className="table-name">{tables[index].name}</span>
                {data &&
                  (data.problem ? (
                    <span className="badge caution">Needs attention</span>
                  ) : (
                    <span className="badge">{`${data.format} · ${count(data.units, "unit")}`}</span>
                  ))}
              </summary>
              <Failure error={error} />
              {data ? (
                <ReadingForm
                  preview={data}
                  asked={readings[index] ?? {}}
                  onChange={(changes) =>
                    setReadings({ ...readings, [index]: { ...readings[index], ...changes } })
                  }
                />
              ) : (
                !error && <Loading />
              )}
            </details>
          );
        })}
      </div>
      {sets.length > 0 && targets.size > 0 && (
        <div className="fields">
          {[...targets].map(([column, name]) => (
            <Field
              key={column}
              label={`Put “${column}” in the label set`}
              hint={clashes.has(column) && "Some of its labels differ from those already here."}
            >
              <InlineInput
                value={name}
                onCommit={(typed) => setTypedNames(new Map(typedNames).set(column, typed))}
              />
            </Field>
          ))}
        </div>
      )}
      <Failure error={run.error} />
      <div className="row end">
        <button type="button" onClick={onClose}>
          {imported.length ? "Leave the rest" : "Cancel"}
        </button>
        <button
          type="button"
          className="primary"
          disabled={!ready.length || run.isPending || previews.some((each) => each.isPending)}
          onClick={() => run.mutate()}
        >
          {run.isPending
            ? "Importing…"
            : `Import ${ready.length > 1 ? count(ready.length, "table") : count(units, "unit")}`}
        </button>
      </div>
    </Dialog>
  );
}

import { Download } from "lucide-react";
import { useState } from "react";
import { projectUrl, type Schemas } from "../api/client";
import { useLabels } from "../labels/labels";
import { PlayButton } from "../sound/PlayButton";
import { colour } from "../ui/colours";
import { Dot, Field, InlineInput } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { count, rounded, whole } from "../ui/format";
import { Notice } from "../ui/states";
import { Editable } from "../workspace/Editable";
import { useView } from "../workspace/view";
import { Chip } from "./Chip";
import { type Level, type Song, type SongEdits, useHeldWhileTyping, useSongParams } from "./song";

const percent = (share: number) => `${Math.round(100 * share)}%`;

export function Phrases(props: { song: Song; edits: SongEdits }) {
  const { edits } = props;
  const [song, holding] = useHeldWhileTyping(props.song);
  const [merging, setMerging] = useState<Schemas["Renaming"]>();
  // Counts the merges turned down, after each of which the boxes show their own names again.
  const [declined, setDeclined] = useState(0);
  const rename = (level: Level, name: string, to: string) => {
    const example = song[`${level}s`].find((each) => each.name === name)?.span;
    const renaming = { level, name, to, example };
    if (song.structure[`${level}s`].some((each) => each.name === to)) setMerging(renaming);
    // The page shows the error of a failed edit.
    else edits.rename({ ...renaming, merge: false }).catch(() => {});
  };
  const { phrases, themes, coverage, origin, bout_gap_s } = song.structure;
  const view = useView();
  const labels = useLabels();
  const { path, query } = useSongParams();
  const name = (level: Level, value: string) => (
    <Editable>
      <InlineInput
        key={declined}
        className="quiet"
        aria-label={`Name of ${level} ${value}`}
        value={value}
        required
        onCommit={(to) => to && rename(level, value, to)}
      />
    </Editable>
  );
  const typical = (phrase: (typeof phrases)[number]) => {
    const sung = song.phrases.filter((each) => each.name === phrase.name);
    return (
      (
        sung.find(
          ({ units }) =>
            units.map(({ id }) => labels.of.get(id)).join("\n") === phrase.units.join("\n"),
        ) ?? sung[0]
      )?.units ?? []
    );
  };
  const head = (what: string, parts: string) => (
    <thead>
      <tr>
        <th>{what}</th>
        <th>{parts}</th>
        <th className="number">Times sung</th>
        <th className="number">Share of units</th>
      </tr>
    </thead>
  );
  return (
    <>
      <section className="card stack">
        <div className="row">
          <p className="lead grow">
            {phrases.length
              ? `${count(phrases.length, "phrase")} in ${count(themes.length, "theme")} hold ${percent(coverage)} of the units.`
              : "No phrase recurs in these labels."}
          </p>
          <a
            className="button"
            download
            href={projectUrl(path.project_id, `label-sets/${path.label_set_id}/song/table.csv`, {
              ...query,
              of: "passages",
            })}
          >
            <Download />
            Download the table
          </a>
        </div>
        {origin === "annotated" && (
          <Notice>
            <div className="row">
              <span className="grow">
                These have been named or corrected, so they stay put when labels change. New
                recordings are still searched.
              </span>
              <Editable>
                <button type="button" onClick={edits.forget}>
                  Find them afresh
                </button>
              </Editable>
            </div>
          </Notice>
        )}
        <details>
          <summary>Settings</summary>
          <div className="fields">
            <Field
              label="Silence that ends a bout (s)"
              hint="No phrase, theme or transition reaches across a longer one."
            >
              <InlineInput
                type="number"
                step="any"
                min={0}
                placeholder={rounded(bout_gap_s)}
                value={view.get("bout_gap_s") ?? ""}
                onCommit={(text) => view.set({ bout_gap_s: Number(text) > 0 ? text : null })}
              />
            </Field>
            <Field label="Fewest repeats" hint="A phrase must be sung this often in all.">
              <InlineInput
                type="number"
                min={2}
                placeholder="3"
                value={view.get("fewest_repeats") ?? ""}
                onCommit={(text) =>
                  view.set({ fewest_repeats: Number(text) >= 2 ? Math.round(Number(text)) : null })
                }
              />
            </Field>
          </div>
        </details>
      </section>
      {phrases.length > 0 && (
        <section className="card">
          <table className="passages" {...holding}>
            {head("Phrase", "Typical rendition")}
            <tbody>
              {phrases.map((phrase) => (
                <tr key={phrase.name}>
                  <th scope="row">{name("phrase", phrase.name)}</th>
                  <td>
                    <div className="row wrap tight">
                      <PlayButton units={typical(phrase)} label={`Play phrase ${phrase.name}`} />
                      {phrase.units.map((label, index) => (
                        <Chip key={index} label={label} />
                      ))}
                    </div>
                  </td>
                  <td className="number">{whole(phrase.count)}</td>
                  <td className="number">{percent(phrase.coverage)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      )}
      {themes.length > 0 && (
        <section className="card">
          <table className="passages" {...holding}>
            {head("Theme", "Its phrases")}
            <tbody>
              {themes.map((theme, index) => (
                <tr key={theme.name}>
                  <th scope="row">
                    <div className="row tight">
                      <Dot colour={colour(index)} />
                      {name("theme", theme.name)}
                    </div>
                  </th>
                  <td>{theme.phrases.join(", ")}</td>
                  <td className="number">{whole(theme.count)}</td>
                  <td className="number">{percent(theme.coverage)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      )}
      {merging && (
        <FormDialog
          title={`Merge two ${merging.level}s?`}
          action="Merge"
          onSubmit={() => edits.rename({ ...merging, merge: true })}
          onClose={() => {
            setMerging(undefined);
            setDeclined(declined + 1);
          }}
        >
          <p>
            There is already a {merging.level} called “{merging.to}”. Every rendition of “
            {merging.name}” would become one of it.
          </p>
        </FormDialog>
      )}
    </>
  );
}

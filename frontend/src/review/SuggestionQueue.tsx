import "./dictionaries/dictionaries.css";
import { useMutation } from "@tanstack/react-query";
import { ListChecks } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, reply, type Schemas } from "../api/client";
import { useProjectId } from "../api/queries";
import { Labelling } from "../labels/Labelling";
import { useLabels } from "../labels/labels";
import { MadeFrom } from "../runs/Provenance";
import type { RunOf } from "../runs/runs";
import { count, whole } from "../ui/format";
import { Empty, Failure, Waiting } from "../ui/states";
import { Editable } from "../workspace/Editable";
import { commit } from "../workspace/editor/outbox";
import { useShownUnits } from "../workspace/editor/selection";
import { lookUp, useUnits } from "../workspace/units";
import { useView } from "../workspace/view";
import { NEW_SOUND, useAnswers } from "./answers";
import { useDictionary, useSuggestions } from "./dictionaries/dictionaries";
import { Examples } from "./dictionaries/Examples";
import { REVIEW_THUMB, type ReviewItem, ReviewQueue } from "./ReviewQueue";

type Suggestion = Schemas["Suggestion"];

const SHOWN = 200;
const ORDER = ["between", "new", "known"];

const nameOf = ({ verdict, type, proposal }: Suggestion) => (verdict === "new" ? proposal : type);

const asked = (each: Suggestion) => nameOf(each) ?? NEW_SOUND;

function reason({ verdict, type, runner_up, proposal }: Suggestion) {
  if (verdict === "known")
    return (
      <>
        The dictionary says <strong>{type}</strong>
      </>
    );
  if (verdict === "between")
    return (
      <>
        Between <strong>{type}</strong> and {runner_up}
      </>
    );
  return proposal ? (
    <>
      A new type: <strong>{proposal}</strong>
    </>
  ) : (
    `New; the nearest type is ${type}`
  );
}

/** What a dictionary suggests, the most doubtful first. Accepting in bulk fills only empty labels. */
export function SuggestionQueue({ match }: { match: RunOf<"match"> }) {
  const labels = useLabels();
  const units = useUnits();
  const dictionaryId = match.request.run_id;
  const dictionary = useDictionary(dictionaryId);
  const query = useSuggestions(match.id);
  const answers = useAnswers();
  const view = useView();
  // The open units and their labels when the list was drawn up, so that it holds still.
  const [before, setBefore] = useState(new Map<number, string | undefined>());
  const [round, setRound] = useState(0);
  if (!query.data || !dictionary.data || !units.ready || !answers.ready)
    return <Waiting query={query.error ? query : dictionary} />;

  const usable = query.data.filter(
    (each) => each.verdict !== "unusable" && units.byId.has(each.unit_id),
  );
  const unmet = usable.filter((each) => labels.of.get(each.unit_id) !== nameOf(each));
  const open = unmet.filter(
    (each) =>
      !answers.rejected(each.unit_id, asked(each)) && !answers.clearedSince(each.unit_id, match.id),
  );
  // At first, and when an undo opens a unit again.
  if (open.some(({ unit_id }) => !before.has(unit_id)))
    setBefore(new Map(open.map(({ unit_id }) => [unit_id, labels.of.get(unit_id)])));
  const listed = usable.filter(({ unit_id }) => before.has(unit_id));
  listed.sort(
    (a, b) =>
      ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) ||
      (a.proposal ?? "").localeCompare(b.proposal ?? "") ||
      (a.margin ?? 0) - (b.margin ?? 0),
  );
  const items = listed.slice(0, SHOWN).map((each): ReviewItem => {
    const fellows = each.proposal
      ? usable.filter((other) => other.proposal === each.proposal && other !== each)
      : [];
    return {
      unit: lookUp([each.unit_id], units.byId)[0],
      label: before.get(each.unit_id),
      suggestion: nameOf(each),
      reason: reason(each),
      like: lookUp(
        fellows.slice(0, 3).map(({ unit_id }) => unit_id),
        units.byId,
      ),
      examples: each.verdict !== "new" && (
        <Examples
          runId={dictionaryId}
          types={dictionary.data.types}
          name={each.type}
          {...REVIEW_THUMB}
        />
      ),
    };
  });
  const redraw = () => {
    setBefore(new Map());
    setRound(round + 1);
  };
  const answer = (these: Suggestion[], type: (each: Suggestion) => string | null | undefined) => {
    labels.giveEach(these.map((each) => [each.unit_id, type(each) ?? null, asked(each)]));
    redraw();
  };
  // A button with nothing left to do stays, or a double click would land on its neighbour.
  const bulk = (verdict: Suggestion["verdict"], text: string) => {
    const offered = (each: Suggestion) => each.verdict === verdict && nameOf(each);
    const empty = open.filter((each) => offered(each) && !labels.of.has(each.unit_id));
    return (
      usable.some(offered) && (
        <button
          type="button"
          className="bulk"
          disabled={!labels.set || !empty.length}
          title="Labels only units that have no label, and whose suggestion nobody has turned down"
          onClick={() => answer(empty, nameOf)}
        >
          Accept {whole(empty.length)} {text}
        </button>
      )
    );
  };
  return (
    <>
      <div>
        <p>{match.message}</p>
        <p className="small muted">{dictionary.data.calibration}</p>
      </div>
      <MadeFrom run={match} onlyChanges>
        Added and moved units have no suggestion until you{" "}
        <Link to={view.link("dictionaries", { dictionary: dictionaryId })}>match again</Link>.
      </MadeFrom>
      <div className="row wrap">
        <Editable>
          {bulk("known", "known")}
          {bulk("new", "in new types")}
          <button
            type="button"
            disabled={!labels.set || !open.length}
            title="Turns down every suggestion that is still open, and changes no label"
            onClick={() => answer(open, ({ unit_id }) => labels.of.get(unit_id))}
          >
            Reject the rest
          </button>
          <span className="grow" />
          {unmet.length > open.length && <BringBack />}
        </Editable>
        {listed.length > open.length && (
          <button type="button" className="quiet" onClick={redraw}>
            Hide the answered
          </button>
        )}
      </div>
      {items.length ? (
        <ReviewQueue
          key={round}
          items={items}
          intro={`${count(open.length, "unit")} unlabelled, disputed or new, the most doubtful first.`}
        />
      ) : (
        <Done />
      )}
    </>
  );
}

function Done() {
  useShownUnits([]);
  return (
    <>
      <Empty icon={ListChecks} title="Nothing left to review">
        <p>Every suggestion has been accepted or turned down.</p>
      </Empty>
      <Labelling unitIds={[]} />
    </>
  );
}

function BringBack() {
  const project_id = useProjectId();
  const label_set_id = useLabels().set?.id ?? 0;
  const forget = useMutation({
    mutationFn: () =>
      commit(
        project_id,
        reply(
          api.DELETE("/api/projects/{project_id}/label-sets/{label_set_id}/rejections", {
            params: { path: { project_id, label_set_id } },
          }),
        ),
      ),
  });
  return (
    <>
      <button
        type="button"
        className="quiet"
        disabled={forget.isPending}
        title="Offers again all that was rejected or cleared in this label set"
        onClick={() => forget.mutate()}
      >
        Bring back the rejected
      </button>
      <Failure error={forget.error} />
    </>
  );
}

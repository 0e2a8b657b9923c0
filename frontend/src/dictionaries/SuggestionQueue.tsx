import { ListChecks } from "lucide-react";
import { useState } from "react";
import { Editable } from "../accounts/Editable";
import type { Schemas } from "../api/client";
import { Labelling } from "../labels/Labelling";
import { useLabels } from "../labels/labels";
import { REVIEW_THUMB, type ReviewItem, ReviewQueue } from "../labels/ReviewQueue";
import { count, whole } from "../ui/format";
import { Empty, Waiting } from "../ui/states";
import { lookUp, useUnits } from "../units/units";
import { type MatchRun, useDictionary, useSuggestions } from "./dictionaries";
import { Examples } from "./Examples";

type Suggestion = Schemas["Suggestion"];

const SHOWN = 200;
const ORDER = ["between", "new", "known"];

const nameOf = ({ verdict, type, proposal }: Suggestion) => (verdict === "new" ? proposal : type);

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
export function SuggestionQueue({ match }: { match: MatchRun }) {
  const labels = useLabels();
  const units = useUnits();
  const dictionaryId = match.request.run_id;
  const dictionary = useDictionary(dictionaryId);
  const query = useSuggestions(match.id);
  // The labels as they stood when the list was drawn up, so that it holds still.
  const [before, setBefore] = useState(labels.of);
  const [round, setRound] = useState(0);
  if (!query.data || !dictionary.data || !units.ready)
    return <Waiting query={query.error ? query : dictionary} />;

  const usable = query.data.filter(
    (each) => each.verdict !== "unusable" && units.byId.has(each.unit_id),
  );
  const open = usable.filter((each) => before.get(each.unit_id) !== nameOf(each));
  open.sort(
    (a, b) =>
      ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) ||
      (a.proposal ?? "").localeCompare(b.proposal ?? "") ||
      (a.margin ?? 0) - (b.margin ?? 0),
  );
  const items = open.slice(0, SHOWN).map((each): ReviewItem => {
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
  const redraw = (given: Map<number, string>) => {
    setBefore(new Map([...labels.of, ...given]));
    setRound(round + 1);
  };
  const bulk = (verdict: Suggestion["verdict"], text: string) => {
    const empty = usable.filter(
      (each) => each.verdict === verdict && nameOf(each) && !labels.of.has(each.unit_id),
    );
    const accept = () => {
      const given = new Map(empty.map((each) => [each.unit_id, nameOf(each) as string]));
      labels.giveEach(given);
      redraw(given);
    };
    return (
      empty.length > 0 && (
        <button
          type="button"
          disabled={!labels.set}
          title="Only units that have no label are labelled"
          onClick={accept}
        >
          Accept {whole(empty.length)} {text}
        </button>
      )
    );
  };
  return (
    <>
      <div className="row">
        <div className="grow">
          <p>{match.message}</p>
          <p className="small muted">{dictionary.data.calibration}</p>
        </div>
        <Editable>
          {bulk("known", "known")}
          {bulk("new", "in new types")}
        </Editable>
        {open.length > SHOWN && (
          <button type="button" onClick={() => redraw(new Map())}>
            Refill the list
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
        <>
          <Empty icon={ListChecks} title="Nothing left to review">
            <p>Every unit has a label, and the dictionary disputes none of them.</p>
          </Empty>
          <Labelling unitIds={[]} />
        </>
      )}
    </>
  );
}

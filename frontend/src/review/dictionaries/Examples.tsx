import { projectUrl, type Schemas } from "../../api/client";
import { useProjectId } from "../../api/queries";
import { playUrl } from "../../sound/player";
import { usePreferences } from "../../ui/preferences";

interface Props {
  runId: number;
  types: Schemas["TypeSummary"][];
  name: string | null;
  width: number;
  height: number;
}

/** The examples that a dictionary carries of one of its types. */
export function Examples({ runId, types, name, width, height }: Props) {
  const projectId = useProjectId();
  const speed = usePreferences((state) => state.speed);
  const type_index = types.findIndex((type) => type.name === name);
  return Array.from({ length: types[type_index]?.exemplars ?? 0 }, (_, example) => {
    const url = (what: string, more = {}) =>
      projectUrl(projectId, `runs/${runId}/dictionary/${what}`, { type_index, example, ...more });
    return (
      <button
        key={example}
        type="button"
        className="play-thumb"
        title={`Play the dictionary’s ${name}`}
        onClick={() => playUrl(url("sound", { speed }))}
      >
        <span className="thumb">
          <img
            src={url("picture")}
            alt={`${name}, example ${example + 1}`}
            loading="lazy"
            width={width}
            height={height}
          />
        </span>
      </button>
    );
  });
}

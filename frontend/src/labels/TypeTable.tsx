import { Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { Editable } from "../accounts/Editable";
import { api, reply, type Schemas } from "../api/client";
import { useProjectId } from "../api/queries";
import { useView } from "../shell/view";
import { PlayThumb } from "../sound/Thumb";
import { Dot, IconButton, InlineInput, Pager, Select } from "../ui/controls";
import { byName, count } from "../ui/format";
import { commonScale, lookUp, useUnits } from "../units/units";
import { useLabels } from "./labels";

const PAGE = 50;
const EXAMPLES = 3;

export function TypeTable({
  setId,
  onEdit,
}: {
  setId: number;
  onEdit: (request: Promise<Schemas["Saved"]>) => void;
}) {
  const project_id = useProjectId();
  const view = useView();
  const units = useUnits();
  const { saved, colours } = useLabels();
  const [page, setPage] = useState(0);
  const types = saved.toSorted((a, b) => byName(a.name, b.name));
  const scale_s = commonScale(units.all);
  return (
    <>
      <table className="type-table">
        <tbody>
          {types.slice(page * PAGE, (page + 1) * PAGE).map(({ id, name, unit_ids }) => {
            const params = { path: { project_id, label_set_id: setId, type_id: id } };
            const spread = new Set(
              Array.from(
                { length: EXAMPLES },
                (_, index) => unit_ids[Math.floor(((index + 0.5) * unit_ids.length) / EXAMPLES)],
              ),
            );
            return (
              <tr key={id}>
                <th scope="row">
                  <div className="row">
                    <Dot colour={colours.get(name) as string} />
                    <Editable>
                      <InlineInput
                        className="quiet grow"
                        aria-label={`Name of type ${name}`}
                        value={name}
                        onCommit={(to) =>
                          onEdit(
                            reply(
                              api.PATCH(
                                "/api/projects/{project_id}/label-sets/{label_set_id}/types/{type_id}",
                                { params, body: { name: to, was: name } },
                              ),
                            ),
                          )
                        }
                      />
                    </Editable>
                  </div>
                </th>
                <td>
                  <div className="row tight">
                    {lookUp(spread, units.byId).map((unit) => (
                      <PlayThumb
                        key={unit.id}
                        unit={unit}
                        scale_s={scale_s}
                        width={68}
                        height={52}
                      />
                    ))}
                  </div>
                </td>
                <td className="number">
                  <Link to={view.link("units", { by: `set:${setId}`, group: `=${name}` })}>
                    {count(unit_ids.length, "unit")}
                  </Link>
                </td>
                <td>
                  <div className="row end tight">
                    <Editable>
                      <Select
                        className="merge-into"
                        aria-label={`Merge ${name} into`}
                        value=""
                        options={[
                          ["", "Merge into…"],
                          ...types
                            .filter((other) => other.id !== id)
                            .map((other) => [other.id, other.name] as const),
                        ]}
                        onChange={(into) =>
                          onEdit(
                            reply(
                              api.POST(
                                "/api/projects/{project_id}/label-sets/{label_set_id}/types/{type_id}/merge",
                                { params, body: { into: Number(into) } },
                              ),
                            ),
                          )
                        }
                      />
                      <IconButton
                        icon={Trash2}
                        label={`Delete type ${name}`}
                        onClick={() =>
                          onEdit(
                            reply(
                              api.DELETE(
                                "/api/projects/{project_id}/label-sets/{label_set_id}/types/{type_id}",
                                { params },
                              ),
                            ),
                          )
                        }
                      />
                    </Editable>
                  </div>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <Pager page={page} size={PAGE} total={types.length} onPage={setPage} />
    </>
  );
}

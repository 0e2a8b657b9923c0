import { useEffect, useEffectEvent } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { useProjectId } from "../api/queries";
import { useSettled } from "../ui/hooks";

export type Changes = Record<string, string | number | null | undefined>;

/** What stays the same from page to page: the run, its cut, the label set and the colouring. */
const SHARED = ["run", "cut", "set", "by"];

function changed(params: URLSearchParams, changes: Changes): string {
  for (const [key, value] of Object.entries(changes)) {
    if (value == null || value === "") params.delete(key);
    else params.set(key, String(value));
  }
  return params.size ? `?${params}` : "";
}

/** The state of the view lives in the URL, so that it survives a reload and can be sent on. */
export function useView() {
  const [params] = useSearchParams();
  const navigate = useNavigate();
  const projectId = useProjectId();
  const link = (page: string, changes: Changes = {}) => {
    const shared = new URLSearchParams([...params].filter(([key]) => SHARED.includes(key)));
    return `/projects/${projectId}${page && `/${page}`}${changed(shared, changes)}`;
  };
  return {
    get: (key: string) => params.get(key),
    set: (changes: Changes) =>
      navigate(location.pathname + changed(new URLSearchParams(location.search), changes), {
        replace: true,
      }),
    link,
    go: (page: string, changes?: Changes) => navigate(link(page, changes)),
  };
}

/** For state that changes too quickly to live in the URL: writes it there once it has settled. */
export function useKeptInUrl(changes: Changes) {
  const settled = useSettled(changes, 250);
  const { set } = useView();
  const write = useEffectEvent(set);
  useEffect(() => void write(settled), [settled]);
}

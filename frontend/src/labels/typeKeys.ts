import { useEffect, useMemo } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useProjectId } from "../api/queries";
import { type Dealt, deal, handOver, TYPE_KEYS } from "./keyDealing";
import type { Labels } from "./labels";

/** By project and label set. Keys are a habit of the fingers, so each browser keeps its own. */
const useDealt = create<Record<string, Dealt | undefined>>()(
  persist(() => ({}), { name: "songtree-keys" }),
);
addEventListener("storage", ({ key }) => key === "songtree-keys" && useDealt.persist.rehydrate());

/** The number key of each type that has one, by name and in the keyboard's order. */
export function useTypeKeys({ set, saved, names }: Labels) {
  const place = `${useProjectId()}/${set?.id}`;
  const kept = useDealt((state) => state[place]);
  const { dealt, keyOf } = useMemo(() => {
    const idOf = new Map(saved.map(({ name, id }) => [name, id]));
    const dealt = deal(kept ?? {}, [...idOf.values()]);
    // A type that is still being saved has no id, but already shows the key that it will get.
    const ids = names.map((name, index) => idOf.get(name) ?? -1 - index);
    const soon = deal(dealt, ids);
    const nameOf = new Map(ids.map((id, index) => [soon[id], names[index]]));
    const held = TYPE_KEYS.filter((key) => nameOf.has(key));
    return { dealt, keyOf: new Map(held.map((key) => [nameOf.get(key) as string, key])) };
  }, [kept, saved, names]);
  useEffect(() => {
    if (dealt !== kept && saved.length) useDealt.setState({ [place]: dealt });
  }, [place, dealt, kept, saved.length]);
  const assign = (typeId: number, key: string) =>
    useDealt.setState({ [place]: handOver(dealt, typeId, key) });
  return { keyOf, assign };
}

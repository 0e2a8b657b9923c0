export const TYPE_KEYS = [..."1234567890"];

/** The key of every type that a label set has had, by id. One without a key has "". */
export type Dealt = Record<number, string>;

/**
 * Adds types that are new. A key stays with its type even when that is merged away, for the sake of
 * an undo and of fingers that know it, and goes to a new type only when no other is left.
 */
export function deal(dealt: Dealt, typeIds: number[]): Dealt {
  const fresh = typeIds.filter((id) => !(id in dealt));
  if (!fresh.length) return dealt;
  const ever = new Set(Object.values(dealt));
  const now = new Set(typeIds.map((id) => dealt[id]));
  const free = [
    ...TYPE_KEYS.filter((key) => !ever.has(key)),
    ...TYPE_KEYS.filter((key) => ever.has(key) && !now.has(key)),
  ];
  let next: Dealt = { ...dealt, ...Object.fromEntries(fresh.map((id) => [id, ""])) };
  for (const [at, id] of fresh.slice(0, free.length).entries()) next = handOver(next, id, free[at]);
  return next;
}

/** Gives a type a key, or none. The type that had the key gets this one's in exchange. */
export function handOver(dealt: Dealt, typeId: number, key: string): Dealt {
  const holder = key && Object.entries(dealt).find(([, held]) => held === key)?.[0];
  return { ...dealt, ...(holder && { [holder]: dealt[typeId] ?? "" }), [typeId]: key };
}

import { useSyncExternalStore } from "react";
import { create } from "zustand";
import { persist } from "zustand/middleware";

interface Preferences {
  author: string;
  /** Null follows the system. */
  theme: "light" | "dark" | null;
  speed: number;
}

/** What this browser remembers across projects. */
export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ author: "", theme: null, speed: 1 }), { name: "songtree" }),
);

function applyTheme({ theme }: Preferences) {
  document.documentElement.dataset.theme = theme ?? "";
}
applyTheme(usePreferences.getState());
usePreferences.subscribe(applyTheme);

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function watchSystem(notify: () => void) {
  systemDark.addEventListener("change", notify);
  return () => systemDark.removeEventListener("change", notify);
}

export function useTheme(): "light" | "dark" {
  const dark = useSyncExternalStore(watchSystem, () => systemDark.matches);
  return usePreferences((state) => state.theme) ?? (dark ? "dark" : "light");
}

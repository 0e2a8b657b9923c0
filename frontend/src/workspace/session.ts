import { useQuery } from "@tanstack/react-query";
import { actFor, api, reply } from "../api/client";
import { usePreferences } from "../ui/preferences";
import { closeOutbox, openOutbox } from "./editor/store";

/** Whom this page was loaded for. It is empty where there are no accounts. */
let account: string | undefined;

async function fetchSession() {
  const session = await reply(api.GET("/api/session"));
  const name = session.accounts ? session.user?.name : "";
  // A session that has run out brings back the sign-in form. Unsaved edits wait behind it.
  if (name === undefined || name === account) return session;
  if (account === undefined) {
    account = name;
    actFor(name);
    openOutbox(name);
    return session;
  }
  // Someone else has signed in, here or in another tab, and must get nothing of the last person's.
  closeOutbox();
  location.reload();
  return { ...session, user: null };
}

export function useSession() {
  return useQuery({ queryKey: ["session"], queryFn: fetchSession });
}

/** The name under which this person's edits are recorded. */
export function useAuthor() {
  const given = usePreferences((state) => state.author);
  return useSession().data?.user?.name ?? (given || "Unnamed");
}

/** Loads the page afresh, so that nothing of this user's is left for the next to see or send. */
export async function signOut() {
  await reply(api.DELETE("/api/session"));
  closeOutbox();
  location.assign("/");
}

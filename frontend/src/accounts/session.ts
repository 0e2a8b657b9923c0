import { useQuery } from "@tanstack/react-query";
import { api, reply } from "../api/client";
import { queryClient } from "../api/queries";

export function useSession() {
  return useQuery({ queryKey: ["session"], queryFn: () => reply(api.GET("/api/session")) });
}

// A session that has run out brings back the sign-in form. Unsaved edits wait behind it.
api.use({
  onResponse: ({ response }) => {
    if (response.status === 401) queryClient.invalidateQueries({ queryKey: ["session"] });
  },
});

/** Loads the page afresh, so that nothing of this user's stays in the tab. */
export async function signOut() {
  await reply(api.DELETE("/api/session"));
  sessionStorage.clear();
  location.assign("/");
}

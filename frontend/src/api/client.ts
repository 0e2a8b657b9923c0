import createClient from "openapi-fetch";
import { usePreferences } from "../shell/preferences";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export class ApiError extends Error {
  /** The status is 0 when the server gave no answer. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

const UNREACHABLE = "songtree is not answering. Is it still running?";

function failure(status: number, body: unknown): ApiError {
  if (status === 413) return new ApiError("That is larger than songtree accepts.", status);
  const detail = (body as Schemas["Problem"] | null)?.detail;
  return new ApiError(detail ?? `The server answered with error ${status}.`, status);
}

const author = () => encodeURIComponent(usePreferences.getState().author);

export const api = createClient<paths>();
api.use({ onRequest: ({ request }) => request.headers.set("X-Author", author()) });

/** The data of a reply, or an `ApiError` whose message can be shown. */
export async function reply<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError(UNREACHABLE, 0);
  });
  if (!response.ok) throw failure(response.status, error);
  return data as T;
}

type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** A URL under a project, for pictures, sounds, downloads and uploads. */
export function projectUrl(projectId: number, path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value == null ? [] : [value].flat().map((each) => [key, String(each)]),
  );
  return `/api/projects/${projectId}/${path}?${new URLSearchParams(pairs)}`;
}

/** Send a file as a request's body. Unlike `fetch`, XMLHttpRequest reports upload progress. */
export function upload<T>(
  url: string,
  file: Blob,
  options: { onProgress?: (share: number) => void; signal?: AbortSignal } = {},
): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open("POST", url);
    request.responseType = "json";
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-Author", author());
    request.upload.onprogress = (event) => options.onProgress?.(event.loaded / (event.total || 1));
    request.onload = () =>
      request.status < 300
        ? resolve(request.response)
        : reject(failure(request.status, request.response));
    request.onerror = () => reject(new ApiError(UNREACHABLE, 0));
    request.onabort = () => reject(new ApiError("Cancelled.", 0));
    request.onloadend = () => options.signal?.removeEventListener("abort", abort);
    options.signal?.addEventListener("abort", abort);
    request.send(file);
  });
}

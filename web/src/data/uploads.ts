import { useSyncExternalStore } from "react";
import { Refusal, type Schemas, token } from "../api/client";

export type Upload = { file: File; sent: number; error?: Error; dismiss: () => void };

// They are kept outside any page, so that one goes on while the user looks at another.
let uploads: Upload[] = [];
const watchers = new Set<() => void>();

function update(file: File, upload?: Upload) {
  const known = uploads.some((each) => each.file === file) || !upload ? uploads : [...uploads, upload];
  uploads = known.flatMap((each) => (each.file === file ? (upload ?? []) : each));
  for (const watcher of watchers) watcher();
}

function watch(watcher: () => void) {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

export const useUploads = () => useSyncExternalStore(watch, () => uploads);

/** Gives nothing if it fails or is stopped; a failure stays listed. `fetch` could not report progress. */
export function upload(file: File, refusal?: Error): Promise<Schemas["Dataset"] | undefined> {
  const request = new XMLHttpRequest();
  const dismiss = () => {
    request.abort();
    update(file);
  };
  const show = (sent: number, error?: Error) => update(file, { file, sent, error, dismiss });
  show(0, refusal);
  if (refusal) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    request.upload.onprogress = (event) => show(event.loaded);
    request.onerror = () => show(0, new TypeError());
    request.onload = () =>
      request.status < 300 ? update(file) : show(0, new Refusal(request.status, request.responseText));
    request.onloadend = () => resolve(request.status === 201 ? JSON.parse(request.responseText) : undefined);
    request.open("POST", `/api/uploads?name=${encodeURIComponent(file.name)}`);
    request.setRequestHeader("authorization", `Bearer ${token.get()}`);
    request.setRequestHeader("content-type", "application/octet-stream");
    request.send(file);
  });
}

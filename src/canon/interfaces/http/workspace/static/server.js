// Talking to the server. Every address is relative, so the page works under any path of a proxy.
import { fill, h } from "./dom.js";

const RETRY_MILLISECONDS = 1500;
// A tab that was asleep when the person signed out in another has missed that.
if (Number(localStorage.getItem("signed out")) > Number(sessionStorage.getItem("signed in") ?? Infinity)) sessionStorage.clear();
const tenant = new URLSearchParams(location.search).get("tenant_id");

/** `signIn` is awaited when the server turns the token down. */
export const access = { token: sessionStorage.getItem("token"), signIn: null };

export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds));
}

/** One request. It gives the JSON or the file of the answer, or throws a `Refusal`. */
export async function request(path, { query = {}, token = access.token, json, ...options } = {}) {
  const url = new URL(path, location);
  for (const [key, value] of Object.entries({ ...query, tenant_id: tenant })) if (value != null) url.searchParams.set(key, value);
  const headers = { "X-Canon-Workspace": "1" };
  if (token) headers.Authorization = `Bearer ${token}`;
  if (json) [options.body, headers["Content-Type"]] = [JSON.stringify(json), "application/json"];
  let response, content;
  try {
    response = await fetch(url, { ...options, headers });
    const isJson = response.headers.get("Content-Type") === "application/json" && response.status !== 204;
    content = await (isJson ? response.json() : response.blob());
  } catch {
    options.signal?.throwIfAborted();
  }
  options.signal?.throwIfAborted();
  if (content && response.ok) return content;
  if (content?.error) throw new Refusal(content.error.code, content.error.message);
  if (response?.status === 413) throw new Refusal("too_large", "It is too large for this server.");
  throw new Refusal("unreachable", "Canon could not be reached, so this may not have been done. Look again in a moment.");
}

const needsSignIn = (error) => ["unauthorized", "token_expired"].includes(error.code);

/** Reading is harmless, so it is tried until the server is back or the person has signed in. */
export async function get(path, query, signal) {
  const banner = document.getElementById("connection");
  for (;;) {
    try {
      const content = await request(path, { query, signal });
      fill(banner);
      return content;
    } catch (error) {
      if (error.code === "unreachable") {
        if (!banner.firstChild) fill(banner, h("p", "Canon cannot be reached. Nothing is lost, and this page will catch up by itself."));
        await pause(RETRY_MILLISECONDS, signal);
        continue;
      }
      if (error.code) fill(banner);
      if (!needsSignIn(error)) throw error;
      await access.signIn(error);
    }
  }
}

/** For what takes the server long to read. It answers with its progress until it is done. */
export async function read(path, query, signal, onProgress = () => {}) {
  for (;;) {
    const content = await get(path, query, signal);
    if (!content.progress) return content;
    onProgress(content.progress);
  }
}

/** A change is never sent twice: after a failure, the person looks and decides again. */
export async function send(path, options = {}) {
  try {
    return await request(path, { method: "POST", ...options });
  } catch (error) {
    if (!needsSignIn(error)) throw error;
    await access.signIn(error);
    throw new Refusal(error.code, "You were signed out, so this was not done. Please do it again.");
  }
}

export async function download(path, name, options = { method: "GET" }) {
  const href = URL.createObjectURL(await send(path, options));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

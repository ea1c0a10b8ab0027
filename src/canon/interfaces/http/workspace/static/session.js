// Who is using the page. The name at the top is always the one that gets recorded.
import { button, dialog, field, fill, h } from "./dom.js";
import { Refusal, access, get, request } from "./server.js";

/** What the server says of itself and of the person. */
export const session = {};
let givenName = localStorage.getItem("name") ?? "";
let signingIn;

export async function openSession() {
  access.signIn = (refusal) => (signingIn ??= signIn(refusal).finally(() => (signingIn = null)));
  Object.assign(session, await get("workspace/session"));
  showWho();
}

export const currentName = () => session.owner ?? givenName;

/** The name to record. On a server without tokens it is asked for once. */
export async function reviewer() {
  if (!currentName()) await askName();
  if (!currentName()) throw new Refusal("no_name", "A decision needs your name.");
  return currentName();
}

function signIn(refusal) {
  const input = h("input", { type: "password", autocomplete: "current-password", required: true });
  const ended = refusal.code === "token_expired" ? refusal.message : "Your token is no longer accepted. Ask for a new one.";
  const account = h("input", { autocomplete: "username", value: "Canon", hidden: true }); // A password manager files the token under it.
  const body = [h("p", access.token ? ended : "Paste the token that you were given for Canon."), account, field("Token", input)];
  return dialog({ title: "Sign in", body, action: "Sign in", mayLeave: false, submit: () => useToken(input.value) });
}

async function useToken(pasted) {
  const token = pasted.replace(/^[\s"'“”‘’„«»\u200b]+|[\s"'“”‘’„«»\u200b]+$/g, "");
  if (!/^[ -~]+$/.test(token)) throw new Refusal("unauthorized", "That is no token. Check that you copied it and nothing else.");
  const { owner, tenant } = await request("workspace/session", { token });
  sessionStorage.setItem("token", token);
  if (session.tenant && (owner !== session.owner || tenant !== session.tenant)) {
    location.reload(); // What is on the screen was someone else's.
    await new Promise(() => {});
  }
  access.token = token;
}

function signOut() {
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function askName() {
  const input = h("input", { value: givenName, autocomplete: "name", required: true, pattern: ".*\\S.*" });
  const submit = () => {
    localStorage.setItem("name", (givenName = input.value.trim()));
    showWho();
  };
  const body = [h("p", "Your name is recorded with everything that you accept, correct or sign."), field("Your name", input)];
  return dialog({ title: "Who is reviewing?", body, action: "Go on", submit });
}

function showWho() {
  const action = session.owner ? button("Sign out", signOut, "link") : button(givenName ? "Change" : "Give your name", askName, "link");
  fill(document.getElementById("who"), currentName() && h("bdi", currentName()), action);
}

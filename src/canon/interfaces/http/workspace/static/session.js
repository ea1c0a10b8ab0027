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
  addEventListener("storage", ({ key }) => key === "signed out" && leave());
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
  const restore = clearScreen();
  return dialog({ title: "Sign in", body, action: "Sign in", mayLeave: false, submit: () => useToken(input.value) }).then(restore);
}

/** Takes all that a token gave off the page. It gives what puts that back, with anything typed, for the same person. */
function clearScreen() {
  const [main, { title }, boxes] = [document.querySelector("main"), document, [...document.querySelectorAll("dialog[open]")]];
  const shown = [...main.children];
  for (const element of [...shown, ...boxes]) element.remove();
  document.title = "Canon";
  return () => {
    main.append(...shown);
    for (const box of boxes) document.body.appendChild(box).removeAttribute("open"), box.showModal();
    document.title = title;
  };
}

async function useToken(pasted) {
  const token = pasted.replace(/^[\s"'“”‘’„«»\u200b]+|[\s"'“”‘’„«»\u200b]+$/g, "");
  if (!/^[ -~]+$/.test(token)) throw new Refusal("unauthorized", "That is no token. Check that you copied it and nothing else.");
  const { owner, tenant } = await request("workspace/session", { token });
  const isAnother = session.tenant && (owner !== session.owner || tenant !== session.tenant);
  if (isAnother) sessionStorage.clear();
  sessionStorage.setItem("token", token);
  sessionStorage.setItem("signed in", Date.now());
  if (isAnother) {
    location.reload(); // What is on the screen was someone else's.
    await new Promise(() => {});
  }
  access.token = token;
}

function signOut() {
  localStorage.setItem("signed out", Date.now());
  leave();
}

function leave() {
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

// Making elements. Text only ever becomes a text node, and the page's content policy refuses any other way.

/** The characters that are never shown as they are: they hide, or turn the text around them. */
export const CONTROLS = /[\0-\x08\x0e-\x1f\u202a-\u202e\u2066-\u2069]/g;

export function visible(text) {
  return text.replace(CONTROLS, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `[U+${code.toString(16).toUpperCase()}]`;
  });
}

/** `h("p.note", {title}, "text", child)`. An `on…` key is a listener. False, null and "" add nothing. */
export function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value || value === 0 || value === "") element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...parts);
}

export function fill(element, ...parts) {
  const nodes = parts.flat(Infinity).filter(Boolean);
  element.replaceChildren(...nodes.map((part) => (part instanceof Node ? part : visible(String(part)))));
  return element;
}

/** A file's name or path. Its parts keep their order, whichever way each is written. */
export const fileName = (path) => h("span", { dir: "ltr" }, path.split(/(\/|\.\w+$)/).map((part) => part && h("bdi", part)));

export const field = (label, control) => h("label.field", h("span", label), control);

export const notice = (tone, title, ...rest) => h(`div.notice.${tone}`, h("p", h("strong", title), " ", rest[0]), rest.slice(1));

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

export const trouble = () => h("p.trouble", { role: "alert" });

/** Does the work, unless it is already being done, and shows its failure in `place`. */
export async function attempt(place, work) {
  if (place.dataset.busy) return;
  fill(place).dataset.busy = true;
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(place, error.message).scrollIntoView({ block: "nearest" });
  } finally {
    delete place.dataset.busy;
  }
}

export const button = (label, onclick, kind = "", more = {}) => h(`button.${kind}`, { type: "button", onclick, ...more }, label);

/** A modal form. It resolves to what `submit` gives, or to undefined if the person leaves it. */
export function dialog({ title, body, action, submit, mayLeave = true, cancel = mayLeave, kind = "" }) {
  const [place, { promise, resolve }] = [trouble(), Promise.withResolvers()];
  const finish = (outcome) => (resolve(outcome), box.close(), box.remove());
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(place, async () => finish(await submit()));
  };
  const onclose = () => box.isConnected && (mayLeave ? finish() : box.showModal());
  const actions = h("div.actions", h("button.primary", action), cancel && button("Cancel", () => finish()));
  const box = h(`dialog.box.${kind}`, { "aria-label": title, onclose }, h("form", { onsubmit }, h("h2", title), body, place, actions));
  document.body.append(box);
  box.showModal();
  return promise;
}

/** Tells a screen reader. */
export const say = (text) => fill(document.getElementById("spoken"), text);

// Choosing a folder, and seeing what Canon makes of it.
import { choices } from "./choices.js";
import { button, dialog, fileName, fill, h, notice } from "./dom.js";
import { get, read, send } from "./server.js";
import { session } from "./session.js";
import { uploader } from "./uploads.js";
import { counted, figure, progressOf } from "./words.js";

export function documentChooser({ docs: start, include = [], exclude = [] }, signal) {
  const [crumbs, folders, contents] = [h("div.crumbs"), h("ul.folders", { "aria-label": "Folders" }), h("div.contents", { role: "status" })];
  let [path, leaving] = [start, new AbortController()];
  /** The files that are left out of the review, as patterns. They hold for the folder that they were chosen in. */
  let [selectedIn, leftOut] = [start, new Set(exclude)];
  const pattern = (name) => `/${name.replace(/[*?[]/g, "[$&]")}`;
  const within = (name) => (path === "." ? name : `${path}/${name}`);

  async function open(chosen, { focus = false } = {}) {
    leaving.abort();
    [path, leaving] = [chosen, new AbortController()];
    if (path !== selectedIn) [selectedIn, leftOut, include] = [path, new Set(), []];
    const either = AbortSignal.any([signal, leaving.signal]);
    const parts = path === "." ? [] : path.split("/");
    const crumb = (name, depth) => button(h("bdi", name), () => open(parts.slice(0, depth).join("/") || ".", { focus: true }), "link");
    fill(crumbs, h("span.note", "Folder"), [session.root, ...parts].map(crumb)).lastChild.ariaCurrent = "location";
    if (focus) crumbs.lastChild.focus();
    fill(folders);
    fill(contents);
    try {
      const found = await get("workspace/folder", { path }, either);
      fill(folders, found.folders.map((name) => h("li", button(h("bdi", name), () => open(within(name), { focus: true }), "folder"))));
      if (!found.files && !found.folders.length) fill(contents, h("p.note", "This folder is empty."));
      else if (found.files && !(path === "." && found.folders.length)) await describe(either);
      else fill(contents, h("p.note", "Open a folder, or use this one with all that lies in it. ", button("See what it holds", () => describe(either).catch(fail), "link")));
    } catch (error) {
      fail(error);
    }
  }

  async function describe(either) {
    const showProgress = (progress) => fill(contents, h("p.note", progressOf(progress)));
    showProgress(["Reading documents"]);
    fill(contents, summary(await read("workspace/documents", { path }, either, showProgress), line, leftOut.size > 0));
  }

  /** A file's name, and the way to take it out or put it back. */
  function line(name, ...rest) {
    const item = h("li");
    function draw() {
      const isOut = leftOut.has(pattern(name));
      const change = isOut ? () => (leftOut.delete(pattern(name)), draw()) : () => takeOut(name).then(draw);
      item.classList.toggle("left-out", isOut);
      return fill(item, h("span", fileName(name), rest), !name.includes("#") && button(isOut ? "Put it back" : "Take it out", change, "link", { "aria-label": `${isOut ? "Put back" : "Take out"} ${name}` }));
    }
    return draw();
  }

  async function takeOut(name) {
    const ways = { leave: ["Leave it out of this review", "It stays in the folder."], remove: ["Delete it from the folder", "For everyone, and for good."] };
    const way = choices("way", name, ways, "leave");
    const submit = async () => (way.value() === "leave" ? leftOut.add(pattern(name)) : (await send("workspace/file", { method: "DELETE", query: { path: within(name) } }), open(path)));
    await (session.upload_limit > 0 ? dialog({ title: "Take this file out?", body: way.element, action: "Take it out", submit }) : submit());
  }

  const fail = (error) => error.name === "AbortError" || fill(contents, notice("failed", "This folder cannot be used.", error.message));
  open(path);
  const adding = session.upload_limit > 0 && uploader(() => path, open);
  return { element: h("div", h("div.browser", crumbs, folders, contents), adding), value: () => ({ docs: path, include, exclude: [...leftOut] }) };
}

function summary({ count, documents, skipped, warnings }, line, open) {
  const unnamed = count > documents.length && h("li.note", `and ${figure(count - documents.length)} more`);
  return [
    h("details", { open: open || count <= 12 }, h("summary", `${counted(count, "document")} read`), h("ul.names", { tabindex: 0 }, documents.map((name) => line(name)), unnamed)),
    omissions(skipped, warnings, true, (name, why) => line(name, " ", h("span.note", why))),
  ];
}

/** The files that were left out, and what Canon had to guess in the others. */
export function omissions(skipped, warnings, open = false, line = (name, why) => h("li", h("strong", fileName(name)), " ", why)) {
  const list = (title, items) => items.length > 0 && h("details.omitted", { open }, h("summary", title), h("ul", { tabindex: 0 }, items));
  return [
    list(`${counted(skipped.length, "file")} left out`, skipped.map(([name, why]) => line(name, why))),
    list(counted(warnings.length, "warning"), warnings.map((warning) => h("li", warning))),
  ];
}

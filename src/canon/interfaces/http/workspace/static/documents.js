// Choosing a folder, and seeing what Canon makes of it.
import { button, fileName, fill, h, notice } from "./dom.js";
import { get, read } from "./server.js";
import { session } from "./session.js";
import { uploader } from "./uploads.js";
import { counted, figure, progressOf } from "./words.js";

export function documentChooser(start, signal) {
  const [crumbs, folders, contents] = [h("div.crumbs"), h("ul.folders", { "aria-label": "Folders" }), h("div.contents", { role: "status" })];
  let [path, leaving] = [start, new AbortController()];
  const within = (name) => (path === "." ? name : `${path}/${name}`);

  async function open(chosen, { focus = false } = {}) {
    leaving.abort();
    [path, leaving] = [chosen, new AbortController()];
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
    fill(contents, summary(await read("workspace/documents", { path }, either, showProgress)));
  }

  const fail = (error) => error.name === "AbortError" || fill(contents, notice("failed", "This folder cannot be used.", error.message));
  open(path);
  const adding = session.upload_limit > 0 && uploader(() => path, open);
  return { element: h("div", h("div.browser", crumbs, folders, contents), adding), path: () => path };
}

function summary({ count, documents, skipped, warnings }) {
  const unnamed = count > documents.length && h("li.note", `and ${figure(count - documents.length)} more`);
  return [
    h("details", h("summary", `${counted(count, "document")} read`), h("ul.names", { tabindex: 0 }, documents.map((name) => h("li", fileName(name))), unnamed)),
    omissions(skipped, warnings, true),
  ];
}

/** The files that were left out, and what Canon had to guess in the others. */
export function omissions(skipped, warnings, open = false) {
  const list = (title, items) => items.length > 0 && h("details.omitted", { open }, h("summary", title), h("ul", { tabindex: 0 }, items));
  return [
    list(`${counted(skipped.length, "file")} left out`, skipped.map(([name, why]) => h("li", h("strong", fileName(name)), " ", why))),
    list(counted(warnings.length, "warning"), warnings.map((warning) => h("li", warning))),
  ];
}

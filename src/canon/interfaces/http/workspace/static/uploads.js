// Adding files and folders, by dropping or by choosing them. Nothing is replaced unless the person says so.
import { attempt, button, dialog, field, fileName, fill, h, trouble } from "./dom.js";
import { Refusal, get, send } from "./server.js";
import { session } from "./session.js";
import { counted, figure } from "./words.js";

/** `here` gives the open folder, and `open` shows one afresh. */
export function uploader(here, open) {
  const [status, refused, place] = [h("p.note", { role: "status" }), h("ul.refused"), trouble()];
  const within = (folder, name) => (folder === "." ? name : `${folder}/${name}`);

  async function put(path, file, overwrite) {
    if (file.size > session.upload_limit) throw new Refusal("too_large", `It is larger than the limit of ${figure(session.upload_limit / 2 ** 20)} MB.`);
    await send("workspace/file", { method: "PUT", query: { path, overwrite }, body: file });
  }

  function refusal(folder, name, file, error) {
    const replace = () => attempt(place, async () => {
      await put(within(folder, name), file, true);
      fill(line, h("strong", fileName(name)), " was replaced.");
      open(here());
    });
    const offer = error.code === "name_taken" && [button("Replace it", replace), button("Keep the old one", () => line.remove())];
    const line = h("li", h("span", h("strong", fileName(name)), " was not added. ", error.message), offer);
    return line;
  }

  /** Each of `files` is a path and a file. */
  async function add(files) {
    let [folder, added] = [here(), 0];
    const tops = new Set(files.map(([name]) => name.includes("/") && name.split("/")[0]));
    if (!files.length || (folder === "." && tops.has(false) && !(folder = await askFolder()))) return;
    if (folder === here() && !(await mayMerge(folder, [...tops].filter(Boolean)))) return;
    fill(refused);
    for (const [number, [name, file]] of files.entries()) {
      fill(status, `Adding ${figure(number + 1)} of ${figure(files.length)}…`);
      await put(within(folder, name), file, false).then(() => added++, (error) => refused.append(refusal(folder, name, file, error)));
    }
    fill(status, `${counted(added, "file")} added.`);
    const [top] = tops;
    if (added) open(tops.size === 1 && top ? within(folder, top) : folder);
  }

  const onchange = () => attempt(place, () => add([...input.files].map((file) => [file.name, file]))).then(() => (input.value = ""));
  const input = h("input", { type: "file", multiple: true, hidden: true, "aria-label": "Documents to add", onchange });
  const ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    const dropped = [...dataTransfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile()).filter(Boolean);
    attempt(place, async () => add((await Promise.all(dropped.map(filesIn))).flat()));
  };
  const zone = h("div.drop", { ondrop, ondragover: () => zone.classList.add("over"), ondragleave: () => zone.classList.remove("over") },
    "Drop files or a folder here, or ", button("choose files", () => input.click(), "link"), input);
  return h("div", zone, status, refused, place);
}

/** Loose files get a folder of their own, so that one review's documents do not mix with another's. */
function askFolder() {
  const input = h("input", { required: true, pattern: "[^\\/\\\\]*[^\\/\\\\\\s][^\\/\\\\]*", title: "A name without slashes" });
  const body = [h("p", "The files go into a folder, and the review is named after it."), field("Name of the folder", input)];
  const submit = async () => {
    const [name] = await existing(".", [input.value.trim()]);
    if (name && !(await mayMerge(".", [name]))) throw new Error("Give another name.");
    return name ?? input.value.trim();
  };
  return dialog({ title: "Where shall they go?", body, action: "Add the files", submit });
}

/** Those of these folders that are there already, as they are spelled there. */
async function existing(path, names) {
  const wanted = names.map((name) => name.toLowerCase());
  return names.length ? (await get("workspace/folder", { path })).folders.filter((name) => wanted.includes(name.toLowerCase())) : [];
}

async function mayMerge(path, names) {
  const found = await existing(path, names);
  const body = h("p", "The folder ", h("strong", h("bdi", found.join(", "))), " is there already. If you add to it, these files are read with those that it holds.");
  return !found.length || dialog({ title: "Add to that folder?", body, action: "Add to it", submit: () => true });
}

async function filesIn(entry) {
  if (entry instanceof File) return [[entry.name, entry]];
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) found.push(...batch);
  return (await Promise.all(found.map(filesIn))).flat();
}

// The questions or statements of a new review: typed, from a sheet, or from a ready or saved list.
import { choices } from "./choices.js";
import { attempt, button, dialog, field, fill, h, trouble } from "./dom.js";
import { questionDetails } from "./question-details.js";
import { get, send } from "./server.js";
import { counted } from "./words.js";

const JOBS = {
  question: ["Ask questions", "Canon finds each answer, and quotes it."],
  statement: ["Check statements", "Canon looks for support, or the opposite."],
};
const EXAMPLES = { question: "How long is the notice period?\nWhich law governs the agreement?", statement: "Either party may end the agreement with 30 days' notice." };
const ASKS = /[?？؟]["”']?$/;

/** `onQuestionnaire` is called when a file with room for the answers was uploaded. */
export function questionEditor(draft, signal, onQuestionnaire) {
  const jobs = choices("job", "What to do", JOBS, draft.job);
  const [text, label, hint, place] = [h("textarea", { rows: 6, dir: "auto" }), h("span"), h("p.note", { role: "status" }), trouble()];
  const picker = h("select", { "aria-label": "Take a list", onchange: () => take(lists[picker.value]) });
  const forget = button("Delete this list", () => attempt(place, deleteList), "link", { hidden: true });
  /** Each job has its own text, and the items that it came from, which hold ids, scopes and answer types. */
  const kept = { question: { text: "", items: [] }, statement: { text: "", items: [] } };
  const [details, column] = [questionDetails(items, setDetail), h("div")];
  /** `taken` are the lines that the last list or sheet gave, and `uploaded` is that sheet if it can be filled in. */
  let [job, lists, notes, taken, uploaded] = [draft.job, [], [], []];

  function items() {
    const unused = Map.groupBy(kept[job].items, (item) => oneLine(item[job]));
    const found = text.value.split("\n").map(oneLine).filter(Boolean).map((line) => unused.get(line)?.shift() ?? { [job]: line });
    const used = new Set(found.map((item) => String(item.id)));
    const freeId = (number) => (used.has(`q${number}`) ? freeId(number + found.length) : `q${number}`);
    return found.map((item, at) => ({ ...item, id: item.id ?? freeId(at + 1) }));
  }

  function setDetail(at, key, value) {
    kept[job].items = items().map((item, place) => (place === at ? { ...item, [key]: value } : item));
  }

  /** A list takes the place of the one before it. What the person has typed stays. */
  function take(list) {
    if (list) {
      const [lines, ids] = [list.items.map((item) => oneLine(item[job])), list.items.map((item) => String(item.id))];
      const typed = items().filter((item) => !taken.includes(oneLine(item[job])) && !lines.includes(oneLine(item[job])));
      const all = [...typed.map((item) => (ids.includes(String(item.id)) ? { ...item, id: undefined } : item)), ...list.items];
      kept[job] = { items: all, text: (text.value = all.map((item) => oneLine(item[job])).join("\n")) };
      [taken, uploaded] = [list === draft ? [] : lines];
      fill(column);
    }
    [forget.hidden, notes] = [!list?.is_saved, list?.warnings ?? []];
    describe();
  }

  function describe() {
    const lines = items().map((item) => item[job]);
    const misfit = lines.find((line) => (job === "statement" ? ASKS.test(line) : readsAsStatement(line)));
    const other = job === "statement" ? ["a question", JOBS.question[0]] : ["a statement", JOBS.statement[0]];
    const warning = misfit && `“${misfit.slice(0, 80)}” reads like ${other[0]}. If it is one, choose “${other[1]}”.`;
    fill(hint, lines.length > 0 && `${counted(lines.length, job)}. `, [warning, ...notes].map((said) => said && h("span.caution", said)));
    details.element.hidden = job !== "question" || !lines.length;
    details.draw();
  }

  async function showJob() {
    fill(label, `${job === "question" ? "Questions" : "Statements"}, one a line`);
    [text.value, text.placeholder] = [kept[job].text, EXAMPLES[job]];
    take();
    await showLists();
  }

  async function showLists(chosen) {
    const asked = job;
    const found = await get("workspace/lists", { job }, signal);
    if (asked !== job) return;
    lists = found.lists;
    const options = lists.map((list, value) => h("option", { value, selected: list.is_saved && list.title === chosen }, list.title));
    fill(picker, h("option", { value: "" }, "Take a ready or saved list…"), options).hidden = !lists.length;
    forget.hidden = !lists[picker.value]?.is_saved;
  }

  async function saveList() {
    if (!items().length) throw new Error(`Give at least one ${job} first.`);
    const input = h("input", { required: true, maxlength: 100, pattern: ".*\\S.*" });
    const submit = () => send("workspace/lists", { json: { title: input.value.trim(), job, items: items() } });
    if (await dialog({ title: "Save this list", body: field("Name of the list", input), action: "Save", submit })) await showLists(input.value.trim());
  }

  async function deleteList() {
    const { title } = lists[picker.value];
    const submit = () => send("workspace/lists", { method: "DELETE", query: { job, title } });
    if (await dialog({ title: "Delete this list?", body: h("p", `“${title}” will be gone for your whole team.`), action: "Delete", submit })) await showLists();
  }

  async function upload(file, header) {
    const found = await send("workspace/sheet", { query: { job, name: file.name, column: header }, body: file });
    if (found.items) take(found);
    if (found.may_fill) uploaded = { file, column: header };
    if (found.may_fill && found.has_room) onQuestionnaire();
    const options = [h("option", { value: "" }, found.items ? "The one that Canon found" : "Choose one…"), found.headers.map((value) => h("option", { value, selected: value === header }, value))];
    const picker = h("select", { onchange: () => attempt(place, () => upload(file, picker.value || undefined)) }, options);
    fill(column, !found.items && h("p.caution", `Canon cannot tell which column holds the ${job}s.`), (found.headers.length > 1 || !found.items) && field(`Column of the ${job}s`, picker));
  }

  const onchange = () => attempt(place, () => sheet.files[0] && upload(sheet.files[0])).then(() => (sheet.value = ""));
  const sheet = h("input", { type: "file", hidden: true, "aria-label": "Sheet to upload", onchange });
  text.addEventListener("input", describe);
  jobs.element.addEventListener("change", () => {
    [kept[job].text, job] = [text.value, jobs.value()];
    showJob().catch(fail);
  });
  const fail = (error) => error.name === "AbortError" || fill(place, error.message);
  take(draft);
  showJob().catch(fail);
  const tools = h("div.actions", picker, button("Upload a sheet", () => sheet.click()), sheet, button("Save as a list", () => attempt(place, saveList)), forget);
  return { element: h("div", jobs.element, h("label.field", label, text), hint, tools, column, place, details.element), value: () => ({ job, items: items() }), questionnaire: () => uploaded };
}

const oneLine = (text) => text.replace(/\s+/g, " ").trim();

const readsAsStatement = (line) => /^(the|a|an|all|each|every|either|neither|no|there|this|we|our)\b/i.test(line) && !/[?？؟]/.test(line) && line.endsWith(".");

// Starting a review: which documents, what to ask, and how.
import { choices } from "./choices.js";
import { documentChooser } from "./documents.js";
import { attempt, button, field, fill, h, trouble } from "./dom.js";
import { questionEditor } from "./questions.js";
import { sendingNote } from "./sending.js";
import { get, send } from "./server.js";
import { session } from "./session.js";

const SPREADS = {
  each: ["Each document", "A grid, with a row for every document."],
  each_folder: ["Each subfolder", "A contract is read with its amendments."],
  together: ["All documents together", "One answer, from wherever it stands."],
};

export async function showNewReview(screen, { query, signal }) {
  document.title = "New review · Canon";
  const earlier = query.has("like") && (await get(`workspace/runs/${encodeURIComponent(query.get("like"))}/request`, {}, signal));
  const draft = earlier || JSON.parse(sessionStorage.getItem("draft")) || { docs: ".", job: "question", items: [], spread: "each" };
  const [documents, questions, place] = [documentChooser(draft.docs, signal), questionEditor(draft, signal), trouble()];
  const spreads = choices("spread", "Put them to", SPREADS, draft.spread);
  const reader = h("select", session.readers.map(([value, label]) => h("option", { value, selected: value === draft.reader }, label)));
  const name = h("input", { dir: "auto", maxlength: 200, placeholder: "That of the folder" });
  name.value = draft.name ?? "";
  const we = h("input", { value: draft.we ?? "", maxlength: 1000, dir: "auto", placeholder: "Its name, as contracts give it" });
  const current = () => ({ name: name.value, docs: documents.path(), ...questions.value(), spread: spreads.value(), reader: reader.value, we: we.value });

  function request() {
    const { name, docs, job, items, spread, reader, we } = current();
    return items.length ? { name, docs, reader, we: we.trim() || null, [`${job}s`]: items, ...(spread !== "together" && { [spread]: true }) } : null;
  }

  const sending = sendingNote(() => (session.chat_readers.includes(reader.value) ? request() : null), signal);

  async function start() {
    const json = request();
    if (!json) throw new Error(`Give at least one ${current().job}.`);
    const { run_id } = await send("workspace/runs", { json });
    sessionStorage.removeItem("draft");
    signal.removeEventListener("abort", keep);
    removeEventListener("pagehide", keep);
    location.hash = run_id;
  }

  // There is no form here, so the Enter key starts nothing.
  const go = button("", () => attempt(place, start), "primary.large");
  const nameTheJob = () => fill(go, questions.value().job === "question" ? "Ask the questions" : "Check the statements");
  const keep = () => sessionStorage.getItem("token") === token && sessionStorage.setItem("draft", JSON.stringify(current()));
  const token = sessionStorage.getItem("token");
  signal.addEventListener("abort", keep);
  addEventListener("pagehide", keep, { signal });
  questions.element.addEventListener("change", nameTheJob);
  nameTheJob();
  fill(screen, h("div.sheet.steps",
    h("h1", "New review"),
    h("section", h("h2", "Documents"), documents.element),
    h("section", h("h2", "What you want to know"), questions.element),
    h("section", h("h2", "How to read"), spreads.element, field("Which party is “we”? (optional)", we), field("Reader", reader), sending, field("Name of the review (optional)", name)),
    h("div.actions", go, place),
  ));
}

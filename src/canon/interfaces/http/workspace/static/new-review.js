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

const request = ({ job, items, spread, we, ...rest }) => ({ ...rest, we: we?.trim() || null, [`${job}s`]: items, ...(spread !== "together" && { [spread]: true }) });

/** With `replaces`, the new review goes on from that one. It gives the new one's id. */
export async function startReview(chosen, replaces) {
  if (!chosen.items.length) throw new Error(`Give at least one ${chosen.job}.`);
  return (await send("workspace/runs", { json: request(chosen), query: { replaces } })).run_id;
}

export async function showNewReview(screen, { query, signal }) {
  const [changed, like] = [query.get("change"), query.get("change") ?? query.get("like")];
  const [title, saved] = [changed ? "Add or change" : "New review", changed ? `draft ${changed}` : "draft"];
  document.title = `${title} · Canon`;
  const kept = (changed || !like) && JSON.parse(sessionStorage.getItem(saved));
  const draft = kept || (like ? await get(`workspace/runs/${encodeURIComponent(like)}/request`, {}, signal) : { docs: ".", job: "question", items: [], spread: "each" });
  const spreads = choices("spread", "Put them to", SPREADS, draft.spread);
  const [documents, questions, place] = [documentChooser(draft, signal), questionEditor(draft, signal, () => spreads.choose("together")), trouble()];
  const reader = h("select", session.readers.map(([value, label]) => h("option", { value, selected: value === draft.reader }, label)));
  const name = h("input", { dir: "auto", maxlength: 200, placeholder: "That of the folder", value: (changed || !like) && draft.name });
  const we = h("input", { dir: "auto", maxlength: 1000, placeholder: "The party that “we” and “our” mean in a question", value: draft.we });
  const current = () => ({ name: name.value, ...documents.value(), ...questions.value(), spread: spreads.value(), reader: reader.value, we: we.value });
  const sending = sendingNote(() => (session.chat_readers.includes(reader.value) && current().items.length ? request(current()) : null), signal);

  async function start() {
    const [id, sheet] = [await startReview(current(), changed), questions.questionnaire()];
    sessionStorage.removeItem(saved);
    signal.removeEventListener("abort", keep);
    removeEventListener("pagehide", keep);
    // If it cannot be kept, the review asks for it again when it is to be filled in.
    if (sheet && spreads.value() === "together") await send(`workspace/runs/${id}/questionnaire`, { method: "PUT", query: { name: sheet.file.name, column: sheet.column }, body: sheet.file }).catch(() => {});
    location.hash = id;
  }

  // There is no form here, so the Enter key starts nothing.
  const go = button("", () => attempt(place, start), "primary.large");
  const nameTheJob = () => fill(go, changed ? "Go on with these" : questions.value().job === "question" ? "Ask the questions" : "Check the statements");
  const keep = () => sessionStorage.getItem("token") === token && sessionStorage.setItem(saved, JSON.stringify(current()));
  const token = sessionStorage.getItem("token");
  signal.addEventListener("abort", keep);
  addEventListener("pagehide", keep, { signal });
  questions.element.addEventListener("change", nameTheJob);
  nameTheJob();
  fill(screen, h("div.sheet.steps",
    h("h1", title),
    changed && h("p.note", "Add or take out documents and questions. What has been read and decided is kept. ", h("a", { href: `#${changed}` }, "Back to the review")),
    h("section", h("h2", "Documents"), documents.element),
    h("section", h("h2", "What you want to know"), questions.element),
    h("section", h("h2", "How to read"), spreads.element, field("Our side (optional)", we), field("Reader", reader), sending, field("Name of the review (optional)", name)),
    h("div.actions", go, place),
  ));
}

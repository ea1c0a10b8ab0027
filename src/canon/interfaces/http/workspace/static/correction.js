// A person's own answer, and the passages that they rest it on.
import { button, field, fileName, fill, h } from "./dom.js";
import { session } from "./session.js";

const OUTCOMES = { answer: ["answered", "insufficient", "conflicting"], check: ["supported", "contradicted", "insufficient", "conflicting"] };

/** `draft` is what the person had typed before, and `keep` is given that anew with each change. */
export function correctionForm({ cell, uses, citations, review }, draft, { save, keep, leave, discard }) {
  const outcomes = OUTCOMES[uses] ?? OUTCOMES.answer;
  const status = h("select", { onchange: draw }, outcomes.map((value) => h("option", { value, selected: value === (draft?.status ?? cell.status) }, session.labels.results[value])));
  const [answer, note, list] = [h("textarea", { rows: 2, dir: "auto", oninput: draw }), h("input", { dir: "auto" }), h("div")];
  const answerField = field("Answer", answer);
  let [quotes, isUntouched] = [draft?.quotes ?? citations, draft?.isUntouched ?? true];
  answer.value = draft?.answer ?? cell.answer ?? "";
  note.value = draft?.note ?? (review.state === "stale" ? "" : review.note);
  const changed = () => keep({ status: status.value, answer: answer.value, note: note.value, quotes, isUntouched });

  /** The quotes that came with the result say what it said. They back another word only where they hold that too. */
  function given() {
    const plain = (text) => ` ${(text ?? "").toLowerCase().match(/[\p{L}\p{N}]+(?:[.,]\p{N}+)*/gu)?.join(" ") ?? ""} `;
    if (!isUntouched || (status.value === cell.status && (answerField.hidden || plain(answer.value) === plain(cell.answer)))) return quotes;
    const isVerdict = /^ (yes|no) /.test(plain(answer.value));
    return answerField.hidden || isVerdict ? [] : quotes.filter(({ quote }) => plain(quote).includes(plain(answer.value)));
  }

  function draw() {
    answerField.hidden = !(answer.required = status.value === "answered");
    list.hidden = status.value === "insufficient";
    const remove = (quote) => () => ((quotes = quotes.filter((other) => other !== quote)), draw(), changed(), status.focus());
    const item = (quote) => h("figure", h("blockquote", { dir: "auto" }, quote.quote), h("figcaption", fileName(quote.source), button("Remove", remove(quote), "link")));
    fill(list, given().map(item), h("p.note", given().length ? "Select more text in the source to quote it too." : "Select text in the source to quote it. Without a quote, this stands as your own word."));
  }

  /** The first passage takes the place of Canon's, and what was selected of it becomes the answer. */
  function quote(passage) {
    if (passage) {
      quotes = [...(isUntouched ? [] : quotes.filter((other) => `${other.source}${other.span}` !== `${passage.source}${passage.span}`)), passage];
      if (isUntouched && answer.value === (cell.answer ?? "")) answer.value = (passage.selected || passage.quote).replace(/\s+/g, " ").trim();
      if (status.value === "insufficient" || (isUntouched && status.value === "conflicting")) status.value = outcomes[0];
      isUntouched = false;
      changed();
    }
    draw();
    (answerField.hidden ? status : answer).focus();
    if (!passage) answer.select();
  }

  function onsubmit(event) {
    event.preventDefault();
    const cited = list.hidden ? [] : given().map(({ quote, source, span }) => ({ text: quote, source, span }));
    save({ status: status.value, answer: answerField.hidden ? null : answer.value, quotes: cited, note: note.value });
  }

  function onkeydown(event) {
    if (event.key === "Escape") leave();
    if (event.key !== "Enter" || event.target !== answer || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  }

  const element = h("form.correction", { onsubmit, onkeydown, oninput: changed, "aria-label": "Correction" },
    h("div.pair", field("Outcome", status), field("Note (optional)", note)), answerField, list,
    h("div.actions", h("button.primary", "Save the correction"), button("Cancel", discard)));
  return { element, quote };
}

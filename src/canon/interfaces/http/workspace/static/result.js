// The pane beside the grid: one result, what people have decided on it, and its source.
import { headline, isBroken, isDecided, POSITIONS, standing } from "./cell.js";
import { correctionForm } from "./correction.js";
import { attempt, badge, button, fileName, fill, h, notice, say, trouble } from "./dom.js";
import { get, send } from "./server.js";
import { reviewer, session } from "./session.js";
import { sourceViewer } from "./source.js";
import { moment } from "./words.js";

export function resultPane(view) {
  const [subject, outcome, actions, place] = [h("div.subject"), h("div.outcome", { tabindex: 0, role: "group", "aria-label": "Answer" }), h("div.decide"), trouble()];
  const source = sourceViewer(view, (passage) => (form ? form.quote(passage) : correct(passage)));
  const keyed = (label, key, action, kind) => button([label, h("kbd", { "aria-hidden": "true" }, key)], action, kind, { "aria-keyshortcuts": key });
  const icon = (sign, label, action) => button(sign, action, "icon", { "aria-label": label, title: label });
  const steering = h("div.steering", icon("↑", "Previous (P)", () => view.move(-1)), icon("↓", "Next (N)", () => view.move(1)), icon("✕", "Close (Esc)", () => view.choose()));
  const element = h("aside.pane", { hidden: true, "aria-label": "The chosen result" }, h("header", subject, steering), outcome, actions, place, source.element);
  /** `shown` is what the person has before their eyes. Only that can be decided. */
  let [step, shown, form] = [];

  async function load({ isNew }) {
    const asked = step;
    try {
      const result = await get(`workspace/runs/${view.id}/results/${step}`, {}, view.signal);
      if (asked !== step || form) return;
      const wasSame = JSON.stringify(shown?.citations) === JSON.stringify(result.citations);
      shown = result;
      draw();
      if (isNew || !wasSame) source.open(result.sources, result.citations[0] ?? result.passages[0], result.citations);
    } catch (error) {
      if (asked === step && error.name !== "AbortError") fill(place, error.message);
    }
  }

  function draw() {
    const { cell, question, scope, review, citations, passages } = shown;
    const { tone, words } = standing(cell);
    const others = passages.slice(cell.gap_label ? 1 : 0);
    element.classList.remove("loading");
    fill(subject, scope && h("p.note", fileName(scope)), h("h2", { dir: "auto" }, question));
    const isQuoted = (cell.answer && shown.text) || citations.some(({ quote }) => quote.replace(/\s+/g, " ") === cell.answer?.split("\n\n")[0]);
    fill(outcome,
      h("p.verdict", !isQuoted && h(`span.answer.${cell.status}`, { dir: "auto" }, cell.gap_label ? cell.gap_label + (passages.length ? ":" : "") : headline(cell)), words && badge(tone, words), cell.position && badge(...POSITIONS[cell.position])),
      isDecided(cell) && decision(shown),
      shown.cause && h("p.trouble", shown.cause),
      shown.steps.length > 0 && h("ol.chain", { "aria-label": "How it was reached" }, shown.steps.map(link)),
      shown.aside && h("p.note", shown.aside),
      shown.text && h("pre", { dir: "auto" }, shown.text),
      citations.map((cited) => quotation(cited, cell.status === "conflicting")),
      cell.gap_label && passages.slice(0, 1).map((near) => quotation(near)),
      cell.state === "stale" && whatChanged(shown),
      review?.suggested && suggestion(review.suggested),
      others.length > 0 && h("details", h("summary", citations.length || cell.gap_label ? "Other passages that Canon considered" : "The closest passages, which are no answer"), others.map((near) => quotation(near, false, true))),
    );
    fill(actions, !cell.state ? null : !view.run.is_final ? h("p.note", "It can be accepted or corrected once the review has finished.") : h("div.actions",
      mayAccept() && keyed(cell.is_possible ? "Accept this passage" : cell.state === "stale" ? "Accept the new answer" : "Accept", "A", accept, "primary"),
      mayAccept() && cell.is_possible && keyed(session.labels.results.insufficient, "X", turnDown),
      cell.state === "stale" && keyed("Keep the earlier one", "K", confirm),
      cell.is_suggested && keyed("Take the earlier decision", "K", confirm),
      keyed("Correct", "C", () => correct(source.selection())),
      isDecided(cell) && keyed("Reopen", "R", reopen),
    ));
  }

  function link({ text, citation }) {
    const cited = shown.citations[citation];
    return h("li", h("bdi", text), cited && [" ", button(cited.where, () => source.open(shown.sources, cited, shown.citations), "link")]);
  }

  function quotation(cited, isSide, isOffered) {
    const [before, answer, after] = cited.parts;
    return h("figure",
      isSide && answer && h("strong", { dir: "auto" }, answer),
      h("blockquote", { dir: "auto" }, before, answer && h("mark", answer), after),
      h("figcaption",
        button([fileName(cited.source), `, ${cited.where}`], () => source.open(shown.sources, cited, shown.citations), "link"),
        cited.superseded && badge("doubtful", "Replaced by an amendment"),
        isOffered && mayDecide() && button("Use this passage", () => correct({ ...cited, selected: "" }), "link"),
      ));
  }

  const mayDecide = () => shown?.cell.state && view.run.is_final;
  const mayAccept = () => mayDecide() && !isDecided(shown.cell) && !isBroken(shown.cell);

  async function decide(verb, more = {}) {
    const { id, scope, review, cell } = shown;
    const json = { verb, id, scope, by: await reviewer(), replaces: review.decision ?? "", ...more };
    try {
      await send(`workspace/runs/${view.id}/results`, { json });
    } finally {
      await view.refresh();
    }
    say(`${session.labels.reviews[view.cells.get(cell.step).state]}.`);
    if (step !== cell.step) return;
    form = null;
    if (verb === "reopen" || !view.move(1, { undecided: true })) await load({});
  }

  /** A statement needs a verdict too, which only the person can give. */
  function takePassage() {
    const [{ quote, source, span }] = shown.passages;
    if (shown.uses === "check") return correct({ ...shown.passages[0], selected: "" });
    const answer = quote.replace(/\s+/g, " ");
    return attempt(place, () => decide("correct", { status: "answered", answer, quotes: [{ text: quote, source, span }] }));
  }

  const accept = () => mayAccept() && !form && (shown.cell.is_possible ? takePassage() : attempt(place, () => decide("accept")));
  const turnDown = () => mayAccept() && !form && shown.cell.is_possible && attempt(place, () => decide("accept"));
  const confirm = () => mayDecide() && (shown.cell.state === "stale" || shown.cell.is_suggested) && !form && attempt(place, () => decide("confirm"));
  const reopen = () => mayDecide() && isDecided(shown.cell) && !form && attempt(place, () => decide("reopen"));

  function correct(passage) {
    if (!mayDecide() || place.dataset.busy) return;
    if (form) return passage && form.quote(passage);
    const save = (correction) => attempt(place, () => decide("correct", correction).catch(afterConflict));
    form = correctionForm(shown, save, leaveForm);
    fill(outcome, form.element);
    fill(actions);
    form.quote(passage);
  }

  /** The form stays, so that nothing typed is lost. Saving again replaces the decision that the message names. */
  async function afterConflict(error) {
    if (error.code !== "decision_conflict" || !form) throw error;
    shown = await get(`workspace/runs/${view.id}/results/${step}`, {}, view.signal);
    throw new Error(`${error.message} It now reads “${headline(shown.cell)}”. Save again to replace that.`);
  }

  function leaveForm() {
    form = null;
    fill(place);
    load({}).then(() => outcome.focus());
  }

  function show(chosen) {
    [step, shown, form, element.hidden] = [chosen, null, null, chosen === undefined];
    fill(place);
    element.classList.add("loading");
    if (step !== undefined) load({ isNew: true });
  }

  const keys = { a: accept, x: turnDown, k: confirm, r: reopen, c: () => correct(source.selection()), "/": source.focusSearch, escape: () => (form ? leaveForm() : view.choose()) };
  return { element, keys, show, update: () => step !== undefined && load({}) };
}

function decision({ review, found, citations }) {
  const isOwnWord = review.state === "corrected" && !citations.length && review.status !== "insufficient";
  return h("p.note",
    `${session.labels.reviews[review.state]} by `, h("bdi", review.by), review.imported_by && [" (imported by ", h("bdi", review.imported_by), ")"], ` on ${moment(review.at)}`, isOwnWord ? ", on their own word. " : ". ",
    review.note && [h("q", h("bdi", review.note)), " "],
    headline(found) !== headline(review) && ["Canon had found: ", h("bdi", headline(found))]);
}

function suggestion({ question, by, at, citations, ...word }) {
  const earlier = [h("bdi", by), " gave ", h("q", h("bdi", headline(word))), " for ", h("q", h("bdi", question)), ` on ${moment(at)}.`];
  return notice("stale", "Decided before, in other words.", earlier, citations.map(({ quote, source }) => h("figure", h("blockquote", { dir: "auto" }, quote), h("figcaption", fileName(source)))));
}

function whatChanged({ review, changes }) {
  const passage = (tag) => (pieces) => h(tag, { dir: "auto" }, pieces.map(([text, isChanged]) => (isChanged ? h("b", text) : text)));
  const change = ({ source, kind, removed, added, more }) => h("div.change",
    h("p", h("strong", fileName(source)), ` ${session.labels.changes[kind]}.`),
    removed.map(passage("del")), added.map(passage("ins")), more > 0 && h("p.note", `And ${more} more.`));
  const earlier = [h("bdi", review.by), ` ${review.was === "corrected" ? "gave" : "accepted"} `, h("q", h("bdi", headline(review))), ` on ${moment(review.at)}.`];
  return notice("stale", "Decided before the documents changed.", earlier, changes.map(change));
}

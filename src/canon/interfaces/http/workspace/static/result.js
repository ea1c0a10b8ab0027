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
      cell.state === "open" && review.decision && reopened(review),
      view.drafts.get(step) && notice("doubtful", "Your correction is not saved.", [button("Go on with it", () => correct(), "link"), " · ", button("Discard it", discard, "link")]),
      shown.cause && h("p.trouble", shown.cause),
      shown.steps.length > 1 && h("ol.chain", { "aria-label": "How it was reached" }, shown.steps.map(link)),
      shown.aside && h("p.note", shown.aside),
      shown.text && h("pre", { dir: "auto" }, shown.text),
      citations.map((cited) => quotation(cited, cell.status === "conflicting")),
      cell.gap_label && passages.slice(0, 1).map((near) => quotation(near)),
      cell.state === "stale" && whatChanged(shown),
      review?.suggested && suggestion(review.suggested),
      shown.earlier.length > 0 && h("details", h("summary", "Earlier decisions"), h("ol.history", shown.earlier.toReversed().map(earlier))),
      others.length > 0 && h("details", h("summary", citations.length || cell.gap_label ? "Other passages that Canon considered" : "The closest passages, which are no answer"), others.map((near) => quotation(near, false, true))),
    );
    fill(actions, !cell.state ? null : !view.mayDecide() ? h("p.note", "It can be accepted or corrected once the review has finished.") : h("div.actions",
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

  /** An open result that has a decision was reopened, or given a note. */
  function reopened({ by, at, note }) {
    const undone = shown.earlier.at(-1);
    return h("p.note", undone?.status ? "Reopened by " : "Note by ", h("bdi", by), ` on ${moment(at)}. `, note && [h("q", h("bdi", note)), " "],
      undone?.status && button("Undo", () => restore(undone), "link"));
  }

  function earlier(made) {
    const what = made.status ? [`${session.labels.reviews[made.state]}: `, h("bdi", headline(made))] : "Left open";
    return h("li", h("span.note", h("bdi", made.by), `, ${moment(made.at)}`), h("p", what, made.note && [" ", h("q", h("bdi", made.note))]),
      made.status && mayDecide() && button("Put this back", () => restore(made), "link"));
  }

  function restore({ state, status, answer, citations, note }) {
    const isCanons = state === "accepted" && !shown.found.is_possible && status === shown.found.status && (answer ?? null) === (shown.found.answer ?? null);
    const quotes = citations.map(({ quote, source, span }) => ({ text: quote, source, span }));
    return attempt(place, () => (isCanons ? decide("accept", { note }, { stay: true }) : decide("correct", { status, answer, quotes, note }, { stay: true })));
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

  const mayDecide = () => shown?.cell.state && view.mayDecide();
  const mayAccept = () => mayDecide() && !isDecided(shown.cell) && !isBroken(shown.cell);

  async function decide(verb, more = {}, { stay = verb === "reopen" } = {}) {
    const { id, scope, review, cell } = shown;
    const json = { verb, id, scope, by: await reviewer(), replaces: review.decision ?? "", ...more };
    try {
      await send(`workspace/runs/${view.id}/results`, { json });
      if (verb === "correct" && form) view.drafts.drop(cell.step);
    } catch (error) {
      throw error.code === "decision_conflict" ? await overtaken(cell.step) : error;
    } finally {
      await view.refresh();
    }
    say(`${session.labels.reviews[view.cells.get(cell.step).state]}.`);
    if (step !== cell.step) return;
    form = null;
    if (stay || !view.move(1, { undecided: true })) await load({});
  }

  /** A statement needs a verdict too, which only the person can give. */
  const takePassage = () => (shown.uses === "check" ? correct({ ...shown.passages[0], selected: "" }) : attempt(place, () => decide("take")));
  const accept = () => mayAccept() && !form && (shown.cell.is_possible ? takePassage() : attempt(place, () => decide("accept")));
  const turnDown = () => mayAccept() && !form && shown.cell.is_possible && attempt(place, () => decide("correct", { status: "insufficient" }));
  const confirm = () => mayDecide() && (shown.cell.state === "stale" || shown.cell.is_suggested) && !form && attempt(place, () => decide("confirm"));
  const reopen = () => mayDecide() && isDecided(shown.cell) && !form && attempt(place, () => decide("reopen"));

  function correct(passage) {
    if (!mayDecide() || place.dataset.busy) return;
    if (form) return passage && form.quote(passage);
    const save = (correction) => attempt(place, () => decide("correct", correction));
    const keep = (draft) => (view.drafts.set(step, draft), view.redraw(step));
    form = correctionForm(shown, view.drafts.get(step), { save, keep, leave: leaveForm, discard });
    fill(outcome, form.element);
    fill(actions);
    form.quote(passage);
  }

  /** A form stays, so that nothing typed is lost. Deciding again replaces the decision that the message names. */
  async function overtaken(decided) {
    const now = await get(`workspace/runs/${view.id}/results/${decided}`, {}, view.signal);
    if (step === decided) shown = now;
    const { by, at, state } = now.review;
    const said = by ? `${by} ${state === "open" ? "reopened" : "decided"} this on ${moment(at)}, while you had it open.` : "This changed while you had it open.";
    return new Error(`${said} It now reads “${headline(now.cell)}”. Yours was not recorded${form ? ": save again to replace theirs" : ""}.`);
  }

  function discard() {
    view.drafts.drop(step);
    view.redraw(step);
    leaveForm();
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

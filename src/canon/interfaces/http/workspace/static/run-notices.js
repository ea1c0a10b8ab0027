// What a person has to know or do about a review as a whole: progress, approval, failure, and changed documents.
import { omissions } from "./documents.js";
import { attempt, button, field, fileName, fill, h, notice, trouble } from "./dom.js";
import { startReview } from "./new-review.js";
import { get, read, send } from "./server.js";
import { currentName, reviewer } from "./session.js";
import { counted, figure, moment, progressOf, timeLeft } from "./words.js";

const LOOK_AGAIN_MILLISECONDS = 60_000;

export function runNotices(view) {
  const [state, place, changed, rest] = [h("div"), trouble(), h("div"), h("div")];
  const [said, bar, note] = [h("span"), h("progress", { "aria-label": "Progress" }), h("textarea", { rows: 1 })];
  let [shown, changes, lookedAt] = ["", null, -Infinity];

  /** Whatever comes of it, the page then shows how the review really stands. */
  const act = (label, work, kind) => button(label, () => attempt(place, () => work().finally(view.refresh)), kind);
  const post = (verb, json) => send(`workspace/runs/${view.id}/${verb}`, { json });
  const startAgain = () => h("a.button", { href: `#/new?like=${view.id}` }, "Start a new review like this one");

  const states = {
    running: (run) => h("div.progress", said, bar, run.may_stop && act("Stop", () => post("stop", { by: currentName() }))),
    waiting(run) {
      const decide = (approved) => async () => {
        await post("decision", { approved, by: await reviewer(), note: note.value, digest: run.pending.digest });
        note.value = "";
      };
      return notice("waiting", "This review waits for a decision.", "Nothing in it is final.",
        h("p.matter", { dir: "auto" }, run.pending.words),
        obstacle(run, "Your decision will be recorded, but the review will then pause."),
        h("div.actions", field("Note (optional)", note), act("Approve", decide(true), "primary"), act("Reject", decide(false))));
    },
    interrupted: (run) => notice("interrupted", "This review is paused.", [run.cause, ` ${figure(view.cells.size)} of ${counted(run.steps, "result")} are kept.`],
      obstacle(run), !run.obstacle && !(hasChanges() && run.must_read) && h("div.actions", act("Resume", () => post("resume"), "primary"))),
    failed(run) {
      if (run.steps) return notice("failed", run.headline, run.cause);
      const discard = button("Remove it", () => attempt(place, () => post("discard").then(() => (location.hash = ""))));
      return notice("failed", "This review did not start.", run.cause, h("div.actions", act("Try again", () => post("resume"), "primary"), startAgain(), discard));
    },
    rejected: (run) => notice("rejected", run.headline, run.approvals.every(({ approval }) => approval.approved) && run.cause),
  };

  function obstacle({ obstacle, run_id }, consequence) {
    return obstacle && h("p", h("strong", obstacle), " ", consequence, " Whoever set it up can finish it with ", h("code", `canon resume ${run_id.slice(0, 8)}`), ".");
  }

  const hasChanges = () => changes && (changes.error || Object.values(changes.files).some((names) => names.length));

  async function lookAtTheFolder() {
    lookedAt = performance.now();
    const before = JSON.stringify(changes);
    changes = await read(`workspace/runs/${view.id}/changes`, {}, view.signal).catch((error) => ({ error: error.message }));
    if (view.signal.aborted || before === JSON.stringify(changes)) return;
    shown = "";
    update();
  }

  function changeNotice(run) {
    if (changes.error) return notice("stale", "Canon cannot tell whether the documents have changed.", changes.error);
    if (changes.is_another) return notice("stale", "The folder now holds other documents.", "Nothing of this review carries over to them.", h("p", startAgain()));
    const kinds = Object.entries(changes.files).filter(([, names]) => names.length);
    const named = kinds.map(([kind, names]) => [` ${kind[0].toUpperCase()}${kind.slice(1)}: `, names.slice(0, 5).map((name, at) => [at > 0 && ", ", fileName(name)]), names.length > 5 && ` and ${figure(names.length - 5)} more`, "."]);
    const bringUpToDate = () => attempt(place, async () => (location.hash = (await post("update")).run_id));
    const next = !run.is_final ? unfinished(run)
      : changes.newer ? h("a.button", { href: `#${changes.newer}` }, "Open the newer review")
      : h("div.actions", button("Bring it up to date", bringUpToDate, "primary"), h("span.note", "Decisions on unchanged documents are kept."));
    return notice("stale", "The documents have changed since this review.", named, next);
  }

  function unfinished({ must_read, may_change, status }) {
    if (!must_read) return h("p", "It has read all that it needs, so it can go on. Its results are about the documents as they were.");
    if (!may_change || status === "waiting") return [h("p", "It has more to read, and cannot do that unless they are put back."), status !== "waiting" && startAgain()];
    const goOn = () => attempt(place, async () => (location.hash = await startReview(await get(`workspace/runs/${view.id}/request`, {}, view.signal), view.id)));
    return h("div.actions", button("Go on with the documents as they are now", goOn, "primary"), h("span.note", "What is done is kept."));
  }

  function showProgress({ progress, steps, seconds_left, is_stopping }) {
    const done = view.cells.size;
    const count = `${figure(done)} of ${counted(steps ?? 0, "result")}${seconds_left == null ? "" : `, ${timeLeft(seconds_left)}`}`;
    const preparation = !done && progress; // Each document has its own, which would make the bar jump back and forth.
    fill(said, is_stopping ? "Stopping…" : preparation ? progressOf(preparation) : count);
    const [value, max] = preparation ? preparation.slice(1) : [done, steps];
    max ? Object.assign(bar, { max, value }) : bar.removeAttribute("value");
  }

  function update() {
    const { progress, seconds_left, is_stopping, review, ...run } = view.run;
    if (run.status === "running") showProgress(view.run);
    else if (run.steps && !document.hidden && performance.now() - lookedAt > LOOK_AGAIN_MILLISECONDS) lookAtTheFolder();
    if (shown === (shown = JSON.stringify(run))) return;
    if (run.status === "running") lookedAt = -Infinity;
    fill(state, states[run.status]?.(run));
    fill(changed, run.status !== "running" && hasChanges() && changeNotice(run));
    fill(rest, run.steps && [
      run.leaks.map((words) => notice("failed", "Check what was sent earlier.", words)),
      run.is_archived && h("p.note", "This review is archived."),
      run.refused.map((words) => notice("failed", words)),
      run.caution && notice("failed", run.caution),
      run.origin && h("p.note", `${run.origin.words} `, h("a", { href: `#${run.origin.run_id}` }, "an earlier review"), "."),
      run.approvals.map(approval),
      h("div.omissions", omissions(run.skipped, run.warnings)),
    ]);
  }

  addEventListener("focus", () => (lookedAt = -Infinity), { signal: view.signal });
  return { element: h("div.notices", state, place, changed, rest), update };
}

function approval({ approval: { approved, by, note }, at, words }) {
  return h(`p.decided.${approved ? "accepted" : "rejected"}`,
    h("strong", approved ? "Approved by " : "Rejected by ", h("bdi", by)), ` on ${moment(at)}: `, h("bdi", words), note && [" ", h("q", h("bdi", note))]);
}

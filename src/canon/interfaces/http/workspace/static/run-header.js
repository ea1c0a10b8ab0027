// A review's name, how far it is reviewed, its signatures and its downloads.
import { isDecided } from "./cell.js";
import { choices } from "./choices.js";
import { attempt, badge, button, dialog, field, fill, h, say, trouble } from "./dom.js";
import { showHistory } from "./history.js";
import { returnQuestionnaire } from "./questionnaire.js";
import { download, send } from "./server.js";
import { reviewer, session } from "./session.js";
import { counted, figure, moment } from "./words.js";

const DOWNLOADS = [
  ["Memo", "For Word: the findings, then each document", "report.docx", "docx"],
  ["Workbook", "For Excel: the grid, with every quote", "report.xlsx", "xlsx"],
  ["Report", "One page to read, print or send", "report", "html"],
  ["Internal report", "With the notes, and the text around each quote", "report?internal=true", "html"],
  ["Bundle", "The proof for an auditor, with each cited document whole, the notes and the folder's path", "export", "zip"],
];

const UNSIGNED = "Unsigned, as this Canon has no key: it cannot prove who made it. It holds each cited document whole, the notes and the folder's path";

export function runHeader(view) {
  const [title, facts, signatures, place] = [h("div.title"), h("p.note"), h("ul.signatures"), trouble()];
  const start = button("Start reviewing", () => view.move(1, { undecided: true }), "primary.start");
  const askAgain = async () => (location.hash = (await send(`workspace/runs/${view.id}/learn`)).run_id);
  const learn = button("Learn from my decisions", () => attempt(place, askAgain), "", { title: "Asks the undecided cells again, with what has been accepted and corrected so far" });
  const sign = button("Sign off", () => attempt(place, signOff));
  const closing = (work) => () => ((menu.open = false), attempt(place, work));
  const offer = (label, explanation, work) => button([h("strong", label), h("span.note", explanation)], closing(work));
  const downloads = DOWNLOADS.map(([label, explanation, route, suffix]) =>
    offer(label, suffix === "zip" && !session.signs_bundles ? UNSIGNED : explanation, () => download(`api/v1/runs/${view.id}/${route}`, `${view.run.name.replaceAll("/", " ")} ${view.run.started_at.slice(0, 10)}.${suffix}`)));
  const sheet = h("input", { type: "file", hidden: true, "aria-label": "Corrected workbook", onchange: () => attempt(place, takeBack) });
  const upload = offer("Upload a corrected workbook", "Records the decisions made in Excel", () => sheet.click());
  const theirs = h("input", { type: "file", hidden: true, accept: ".xlsx,.xlsm,.docx", "aria-label": "Questionnaire to fill in", onchange: fillIn });
  const questionnaire = offer("Questionnaire", "Their own file, with the answers in it", () => (view.run.questionnaire ? returnQuestionnaire(view) : theirs.click()));
  const change = h("a.button", { href: `#/new?change=${view.id}` }, "Add or change");
  const again = offer("Use these questions again", "Starts a new review from this one", () => (location.hash = `/new?like=${view.id}`));
  const asSigned = offer("Report as signed", "What the last signature covered", () =>
    download(`api/v1/runs/${view.id}/report?as_signed=true`, `${view.run.name.replaceAll("/", " ")} as signed.html`));
  const archive = offer("Archive", "Takes it off the list, and keeps its record", () => setArchived(true));
  const bringBack = offer("Bring it back", "Puts it on the list again", () => setArchived(false));
  const history = offer("History", "Who decided and signed what, and when", () => showHistory(view));
  const menu = h("details.menu", { onkeydown: (event) => event.key === "Escape" && (menu.open = false) }, h("summary.button", "Download"), h("div", questionnaire, theirs, downloads, asSigned, h("hr"), upload, again, history, archive, bringBack, sheet));
  addEventListener("click", ({ target }) => menu.contains(target) || (menu.open = false), { signal: view.signal });

  const tally = () => {
    const cells = [...view.cells.values()].filter((cell) => cell.state);
    const count = (state) => cells.filter((cell) => cell.state === state).length;
    return { all: cells.length, decided: cells.filter(isDecided).length, ...Object.fromEntries(Object.keys(session.labels.reviews).map((state) => [state, count(state)])) };
  };

  async function signOff() {
    const by = await reviewer();
    await view.refresh();
    const [note, standing] = [h("textarea", { rows: 2 }), h("div")];
    let digest;
    function count() {
      const counts = tally();
      const rows = Object.entries(session.labels.reviews).map(([state, label]) => counts[state] > 0 && [h("dt", label), h("dd", figure(counts[state]))]);
      const left = counts.all - counts.decided;
      fill(standing, h("dl.tally", rows), left > 0 && h("p.caution", `Nobody has confirmed ${counted(left, "result")}, and your signature will say so.`));
      digest = view.run.review.digest;
    }
    async function recount(error) {
      if (error.code !== "decision_conflict") throw error;
      await view.refresh();
      count();
      throw new Error("The review has changed since you opened this, so nothing was signed. These are the new counts. Sign again if you agree.");
    }
    count();
    const body = [h("p", "You sign the review of ", h("strong", h("bdi", view.run.name)), ` of ${moment(view.run.started_at)}, as it now stands.`), standing, field("Note (optional)", note)];
    const submit = () => send(`api/v1/runs/${view.id}/review/sign`, { json: { by, digest, note: note.value } }).catch(recount);
    await dialog({ title: "Sign off", body, action: `Sign as ${by}`, submit });
    await view.refresh();
  }

  async function setArchived(isArchived) {
    await send(`api/v1/runs/${view.id}/review/archive`, { query: { undo: !isArchived } });
    await view.refresh();
    say(isArchived ? "The review is archived." : "The review is on the list again.");
  }

  function fillIn() {
    attempt(place, () => returnQuestionnaire(view, theirs.files[0])).then(() => (theirs.value = ""));
  }

  async function takeBack() {
    const [file] = sheet.files;
    const body = await file.arrayBuffer();
    sheet.value = "";
    const by = await reviewer();
    const record = (whose) => send(`api/v1/runs/${view.id}/review/import`, { query: { by, ...whose }, body });
    const imported = await record().catch((error) => (error.code === "whose_edits" ? askWhose(error, by, record) : Promise.reject(error)));
    if (!imported) return;
    await view.refresh();
    const counts = ["accepted", "corrected", "confirmed", "reopened", "noted"].filter((kind) => imported[kind]).map((kind) => `${figure(imported[kind])} ${kind}`);
    const said = counts.length ? `Results: ${counts.join(", ")}.` : "It holds no decision that Canon did not have.";
    const warnings = imported.warnings.map((warning) => h("p.caution", warning));
    const title = counts.length ? "The workbook was recorded" : "Nothing was recorded";
    await dialog({ title, body: [h("p", said), warnings], action: "Close", mayLeave: false, submit: () => say(said) });
  }

  function update() {
    const { run } = view;
    const { all, decided } = tally();
    fill(title, h("h1", h("bdi", run.name)), badge(run.status, session.labels.runs[run.status]));
    const reviewed = (run.is_final || decided > 0) && all > 0 && `${figure(decided)} of ${figure(all)} reviewed`;
    fill(facts, [run.folder !== run.name && run.folder !== "." && run.folder, run.documents && counted(run.documents, "document"), moment(run.started_at), reviewed].filter(Boolean).join(" · "));
    fill(signatures, run.review?.signatures.map(signature));
    [menu.hidden, sign.hidden, start.hidden] = [!run.steps, !run.is_final || !all || run.status === "rejected", !view.mayDecide() || decided === all];
    downloads.at(-1).hidden = upload.hidden = !run.is_final;
    [archive.hidden, bringBack.hidden] = [run.is_archived || run.status === "running", !run.is_archived];
    learn.hidden = !run.is_final || !decided || decided === all || view.layout?.is_list;
    asSigned.hidden = !run.review?.signatures.length;
    [change.hidden, questionnaire.hidden] = [!run.may_change || run.is_archived, !run.questionnaire && !view.layout?.is_list];
    sign.classList.toggle("primary", all === decided);
    fill(start, decided ? "Go on reviewing" : "Start reviewing");
  }

  return { element: h("header.run", h("div", title, facts), h("div.actions", start, learn, sign, change, menu), place, signatures), update };
}

function askWhose(refusal, by, record) {
  const whose = choices("whose", refusal.message.split("\n")[0], {
    named: ["As the workbook says", `Each is recorded under the name beside it, as imported by ${by}.`],
    mine: ["They are all mine", `All are recorded under ${by}.`],
  }, "named");
  const submit = () => record(whose.value() === "named" ? { as_named: true } : { edits_by: by });
  return dialog({ title: "Whose edits are these?", body: whose.element, action: "Record them", submit });
}

function signature({ by, at, note, states, is_current }) {
  const left = states.open + states.stale;
  return h(`li.${is_current ? "accepted" : "outdated"}`,
    h("strong", "Signed by ", h("bdi", by)), ` on ${moment(at)}`, left > 0 && `, with ${counted(left, "result")} not confirmed`, ". ",
    note && h("q", h("bdi", note)), !is_current && h("strong", " Out of date: the review has changed since."));
}

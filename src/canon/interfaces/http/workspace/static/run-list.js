// All reviews, with those that wait for a person first.
import { badge, button, fill, h } from "./dom.js";
import { get, pause } from "./server.js";
import { session } from "./session.js";
import { counted, figure, moment, progressOf } from "./words.js";

const PAGE = 30;

export async function showRunList(screen, { query, signal }) {
  const archived = query.has("archived");
  let [limit, shown] = [PAGE, ""];
  const [list, more] = [h("ol.runs"), h("p.more")];
  const other = h("p.more", { hidden: !archived }, archived ? h("a", { href: "#" }, "Back to the reviews") : h("a", { href: "#?archived" }, "Archived reviews"));
  const find = h("input", { type: "search", placeholder: "Find a name, question, signer or date", "aria-label": "Find a review" });
  fill(screen, h("div.sheet", h("div.heading", h("h1", archived ? "Archived reviews" : "Reviews"), find, h("a.button.primary", { href: "#/new" }, "New review")), list, more, other));

  async function refresh() {
    const asked = { find: find.value, limit, archived };
    const { runs, total, has_archived } = await get("workspace/runs", asked, signal);
    other.hidden = !archived && !has_archived;
    const now = JSON.stringify([runs, total, asked]);
    if (now === shown || asked.find !== find.value || asked.limit !== limit) return;
    shown = now;
    const focused = document.activeElement.hash;
    fill(list, runs.map(item));
    if (focused) [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
    const showMore = () => ((limit += 4 * PAGE), hurry());
    if (total > runs.length) fill(more, `Showing ${figure(runs.length)} of ${figure(total)}. `, button("Show more", showMore));
    else fill(more, !total && (asked.find ? "No review matches that." : archived ? "None is archived." : welcome()));
  }

  const hurry = () => refresh().catch(() => {}); // The next turn of the loop reports a failure.
  find.addEventListener("input", hurry);
  for (;;) {
    await refresh();
    await pause(2000, signal);
  }
}

function item(run) {
  const size = run.progress ? progressOf(run.progress) : run.results ? `${figure(run.decided)} of ${figure(run.results)} reviewed` : run.steps && counted(run.steps, "result") + (run.status === "completed" ? "" : " planned");
  const signed = Object.values(Object.fromEntries((run.signatures ?? []).map(({ by, is_current }) => [by, `signed by ${by}${is_current ? "" : " (out of date)"}`])));
  const facts = [run.folder !== run.name && run.folder !== "." && run.folder, moment(run.started_at), size, run.stale > 0 && `${figure(run.stale)} to look at again`, ...signed, run.origin].filter(Boolean).join(" · ");
  return h("li", h("a", { href: `#${run.run_id}` },
    h("strong", h("bdi", run.name)),
    badge(run.status, session.labels.runs[run.status]),
    h("span.asked", h("bdi", run.first_question)),
    h("span.note.facts", facts),
  ));
}

const welcome = () => h("span.welcome",
  h("strong", "There are no reviews yet."),
  "Choose some documents and say what you want to know. Canon answers with the exact passage, and you accept or correct each answer.",
);

// One review: how it stands, its grid, and the chosen cell beside it. It follows the server for as long as it is open.
import { fill, h } from "./dom.js";
import { drafts } from "./drafts.js";
import { filters } from "./filters.js";
import { grid } from "./grid.js";
import { resultPane } from "./result.js";
import { runHeader } from "./run-header.js";
import { runNotices } from "./run-notices.js";
import { get, pause } from "./server.js";

const SLOW = "Canon checks the record of a review before it shows it. For a large one, that takes a while the first time.";

export async function showRun(screen, { path, query, signal }) {
  const id = encodeURIComponent(path);
  /** `cells` holds each result so far, by its step. `layout` has the questions, and a row of steps for each document. */
  const view = { id, signal, run: null, layout: null, cells: new Map(), drafts: drafts(id), refresh, choose, move, mayDecide, redraw };
  const [header, notices, body] = [runHeader(view), runNotices(view), h("div.results")];
  let [revision, turn, table, filter, pane, chosen] = [null, Promise.resolve()];

  function mayDecide() {
    return view.run.status !== "waiting";
  }

  function redraw(step) {
    table.redraw([step]);
  }

  /** One request at a time, so that an older answer never overtakes a newer one. */
  function refresh() {
    return (turn = turn.catch(() => {}).then(catchUp));
  }

  async function catchUp() {
    const waiting = view.run ? 0 : setTimeout(() => fill(screen, h("p.sheet.note", { role: "status" }, SLOW)), 2500);
    const update = await get(`workspace/runs/${id}`, { after: revision }, signal).finally(() => clearTimeout(waiting));
    const hasEnded = view.run?.status === "running" && update.run.status !== "running";
    if (!view.run) fill(screen, h("div.review", h("div.overview", header.element, notices.element, body)));
    [view.run, revision] = [update.run, update.revision];
    for (const cell of update.cells) view.cells.set(cell.step, cell);
    document.title = `${view.run.name} · Canon`;
    view.layout ??= update.layout;
    header.update();
    notices.update();
    if (!table) return view.layout && begin();
    table.redraw(update.cells.map((cell) => cell.step));
    if (update.cells.length || hasEnded) filter.update({ rearrange: chosen === undefined && (hasEnded || filter.isNarrowed()) });
    if (hasEnded || update.cells.some((cell) => cell.step === chosen)) pane.update();
  }

  function begin() {
    [table, pane] = [grid(view, (column) => filter.arrangeBy(column)), resultPane(view)];
    filter = filters(view, table);
    fill(body, filter.element, table.element);
    screen.firstChild.append(pane.element);
    filter.update({ rearrange: true });
    if (view.cells.has(Number(query.get("cell") ?? NaN))) choose(Number(query.get("cell")));
  }

  /** Without a step, it closes the pane. */
  function choose(step) {
    const left = chosen;
    chosen = step;
    history.replaceState(null, "", `#${path}${step === undefined ? "" : `?cell=${step}`}`);
    screen.firstChild.classList.toggle("with-pane", step !== undefined);
    pane.show(step);
    table.mark(step, step ?? left);
  }

  /** To the next or the previous cell, in the chosen order. False if there is none. */
  function move(direction, options) {
    const step = filter.next(chosen, direction, options);
    if (step !== undefined) choose(step);
    return step !== undefined;
  }

  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, textarea, select, form") || document.querySelector("dialog[open]");
    if (!table || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const keys = { n: () => move(1), p: () => move(-1), ...(chosen !== undefined && pane.keys) };
    const action = keys[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  }, { signal });

  for (;;) {
    const began = performance.now();
    await refresh();
    await pause((view.run.status === "running" ? 400 : 2500) + 2 * Math.min(performance.now() - began, 2000), signal);
  }
}

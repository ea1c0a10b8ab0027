// Which cells are shown, and the order in which a person goes through them.
import { headline, isBroken, isDecided, POSITIONS, urgency } from "./cell.js";
import { columnRules } from "./columns.js";
import { button, fill, h } from "./dom.js";
import { session } from "./session.js";
import { figure } from "./words.js";

export function filters(view, table) {
  const { reviews, results } = session.labels;
  const kinds = [
    ["All", "all", () => true],
    ["To review", "open", (cell) => cell.state && !isDecided(cell)],
    [reviews.stale, "stale", (cell) => cell.state === "stale"],
    ["Doubtful", "doubtful", (cell) => (cell.doubt || isBroken(cell)) && !isDecided(cell)],
    [POSITIONS.deviation[1], "deviation", (cell) => cell.position === "deviation"],
    [POSITIONS.fallback[1], "fallback", (cell) => cell.position === "fallback"],
    [results.contradicted, "contradicted", (cell) => cell.status === "contradicted"],
    [results.insufficient, "insufficient", (cell) => cell.status === "insufficient" && !cell.gap_label],
    [results.failed, "failed", isBroken],
    [reviews.accepted, "accepted", (cell) => cell.state === "accepted"],
    [reviews.corrected, "corrected", (cell) => cell.state === "corrected"],
  ].map(([label, tone, test]) => ({ label, test, chip: button("", () => pick(label), `chip.${tone}`) }));
  const rearrange = () => update({ rearrange: true });
  const byColumn = columnRules(view, rearrange);
  const find = h("input", { type: "search", placeholder: "Find", "aria-label": "Find in the results", oninput: rearrange });
  const order = h("select", { "aria-label": "Order", onchange: rearrange }, h("option", "Most doubtful first"), h("option", "In order"));
  const brief = h("label", h("input", { type: "checkbox", onchange: ({ target }) => table.shorten(target.checked) }), "Shorten long answers");
  const placed = view.layout.rows.flatMap((row) => row.steps);
  let [kind] = kinds;
  /** The matching steps as last arranged. It stays as it is while they are decided, so that nothing moves under the hand. */
  let queue = [];

  function pick(label) {
    kind = kinds.find((other) => other.label === label);
    rearrange();
  }

  function update({ rearrange }) {
    const cells = placed.map((step) => view.cells.get(step)).filter(Boolean);
    for (const other of kinds) {
      const count = cells.filter(other.test).length;
      fill(other.chip, other.label, " ", h("b", figure(count))).hidden = !count && other !== kind;
      other.chip.ariaPressed = other === kind;
    }
    brief.hidden = !cells.some((cell) => cell.answer?.length > 120);
    if (rearrange) arrange();
  }

  function arrange() {
    const words = find.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row, step, column) => {
      const cell = view.cells.get(step);
      const text = words.length ? [row.scope, row.question, view.layout.columns[column], cell && headline(cell)].join(" ").toLowerCase() : "";
      return step !== null && (cell ? kind.test(cell) : kind === kinds[0]) && words.every((word) => text.includes(word));
    };
    const sorted = byColumn.order();
    const rank = (step) => (sorted || order.selectedIndex || view.run.status === "running" ? 0 : urgency(view.cells.get(step)));
    const rows = view.layout.rows
      .filter(byColumn.admits)
      .map((row) => ({ row, steps: row.steps.filter((step, column) => matches(row, step, column)) }))
      .filter(({ steps }) => steps.length)
      .map((found) => ({ ...found, rank: Math.min(...found.steps.map(rank)) }))
      .sort((a, b) => (sorted ? sorted(a.row, b.row) : a.rank - b.rank));
    order.hidden = Boolean(sorted);
    queue = rows.flatMap(({ steps }) => steps).sort((a, b) => rank(a) - rank(b));
    const matching = new Set(queue);
    table.arrange(rows.map(({ row }) => row), (step) => matching.has(step));
  }

  /** With `undecided`, it skips what is done, and starts again from the top for what was passed over. */
  function next(from, direction, { undecided = false } = {}) {
    const [steps, isWanted] = [direction > 0 ? queue : queue.toReversed(), kinds[undecided ? 1 : 0].test];
    const at = steps.indexOf(from);
    const ahead = [...steps.slice(at + 1), ...(undecided ? steps.slice(0, Math.max(at, 0)) : [])];
    return ahead.find((step) => view.cells.has(step) && isWanted(view.cells.get(step)));
  }

  const element = h("div.filters", h("div.chips", { role: "group", "aria-label": "Show" }, kinds.map(({ chip }) => chip)), h("div.narrowing", find, order, button("Sort and filter", () => byColumn.edit()), brief), byColumn.element);
  return { element, update, next, arrangeBy: byColumn.edit, isNarrowed: () => kind !== kinds[0] || find.value !== "" || byColumn.isNarrowed() };
}

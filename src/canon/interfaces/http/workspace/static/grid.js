// Documents by questions, or a plain list where no question was put to several. The arrow keys move through it.
import { headline, POSITIONS, standing } from "./cell.js";
import { badge, button, fileName, fill, h } from "./dom.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-10, 0], PageDown: [10, 0] };
/** A large grid gets this many cells at a time, the top rows first, so that it shows before all of it is made. */
const CELLS_AT_ONCE = 600;

/** `onColumn` gets the number of a column whose heading was pressed. */
export function grid(view, onColumn) {
  const { corner, columns, rows, is_list } = view.layout;
  const [boxes, steps] = [new Map(), new Map()];
  let [chosen, entry, fittedAt, isMatch, filling] = [];

  function box(step, column) {
    const made = h("div.cell", { role: "gridcell", tabindex: -1, "data-question": columns.length > 1 && columns[column] });
    if (step === null) return fill(made, h("span.absent", "Not asked"));
    boxes.set(step, made);
    steps.set(made, step);
    made.classList.toggle("other", !isMatch(step));
    draw(step);
    return made;
  }

  const title = (row) => [row.question && h("bdi", row.question), row.scope && h(row.question ? "span.note" : "span", fileName(row.scope))];
  const lines = new Map(rows.map((row) => [row, h("div.row", { role: "row" }, h("div", { role: "rowheader" }, title(row)))]));
  /** The lines that have no cells yet, each with its row. */
  const bare = new Map([...lines].map(([row, line]) => [line, row]));
  const heading = (text, at) => (at ? button(h("span", { dir: "auto" }, text), () => onColumn(at - 1), "heading-button") : h("span", text));
  const heads = [corner, ...columns].map((text, at) => h("div", { role: "columnheader", title: text.length > 60 && text }, heading(text, at)));
  const body = h("div", { role: "rowgroup" });
  const table = h(`div.grid.${is_list ? "list" : ""}`, { role: "grid", "aria-label": "Results", onclick, onkeydown }, h("div.row.heads", { role: "row" }, heads), body);
  table.style.setProperty("--columns", columns.length);
  const nothing = h("p.nothing", { hidden: true }, "No result matches.");

  function draw(step) {
    const [made, cell] = [boxes.get(step), view.cells.get(step)];
    if (!made) return;
    const { tone, words } = cell ? standing(cell) : {};
    made.dataset.tone = tone ?? "";
    if (cell) fill(made, h(`span.said.${cell.status}`, { dir: "auto" }, headline(cell)), words && h("span.standing", words), cell.position && cell.position !== "unknown" && badge(...POSITIONS[cell.position]), view.drafts.get(step) && h("span.unsaved", "Correction not saved"));
    else fill(made, h("span.absent", view.run.status === "running" ? "…" : "Not reached"));
  }

  function complete(line) {
    if (bare.has(line)) line.append(...bare.get(line).steps.map(box));
    bare.delete(line);
  }

  /** In this order: some now, and more after each paint. */
  function completeInTurn(waiting) {
    cancelAnimationFrame(filling);
    waiting.splice(0, Math.ceil(CELLS_AT_ONCE / columns.length)).forEach(complete);
    if (waiting.length && !view.signal.aborted) filling = requestAnimationFrame(() => completeInTurn(waiting));
  }

  /** The grid is one stop for the Tab key. */
  function enterAt(made) {
    if (entry) entry.tabIndex = -1;
    if ((entry = made)) entry.tabIndex = 0;
  }

  function onclick({ target }) {
    const step = steps.get(target.closest(".cell"));
    if (view.cells.has(step)) view.choose(step);
  }

  function onkeydown(event) {
    const from = event.target.closest(".cell");
    if (from && (event.key === "Enter" || event.key === " ")) return event.preventDefault(), onclick(event);
    if (!from || !ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [[down, across], shown] = [ARROWS[event.key], [...body.children]];
    const line = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(from.parentNode) + down))];
    complete(line);
    const to = line.children[Math.max(1, Math.min(columns.length, [...from.parentNode.children].indexOf(from) + across))];
    if (chosen && view.cells.has(steps.get(to))) return view.choose(steps.get(to));
    reach(to);
  }

  function reach(made) {
    enterAt(made);
    made.focus({ preventScroll: true });
    made.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** A column is as wide as its question and most of its answers need, so that rows stay low. */
  function fitColumns() {
    fittedAt = view.cells.size;
    const widths = columns.map((question, column) => {
      const lengths = rows.map(({ steps }) => view.cells.get(steps[column])?.answer?.length ?? 0).sort((a, b) => a - b);
      const longest = table.classList.contains("brief") ? 100 : 500;
      return Math.round(Math.max(11, Math.min(18, question.length / 5.5), 1.25 * Math.sqrt(Math.min(longest, lengths[Math.floor(lengths.length * 0.8)]))));
    });
    table.style.setProperty("--shares", widths.map((width) => `minmax(0, ${width}fr)`).join(" "));
    table.style.setProperty("--width", `${widths.reduce((sum, width) => sum + width)}rem`);
  }

  let wasRunning = view.run.status === "running";
  fitColumns();
  return {
    element: h("div.scroller", table, nothing),

    redraw(changed) {
      if (wasRunning !== (wasRunning = view.run.status === "running")) boxes.forEach((_, step) => view.cells.has(step) || draw(step));
      changed.forEach(draw);
      if (view.cells.size > fittedAt * (wasRunning ? 2 : 1)) fitColumns();
    },

    shorten(isBrief) {
      table.classList.toggle("brief", isBrief);
      fitColumns();
    },

    /** Shows these rows, in this order, and plays down their cells that do not match. */
    arrange(shown, matches) {
      const wanted = shown.map((row) => lines.get(row));
      if (wanted.length !== body.children.length || wanted.some((line, at) => line !== body.children[at])) fill(body, wanted);
      boxes.forEach((made, step) => made.classList.toggle("other", !matches(step)));
      isMatch = matches;
      completeInTurn(wanted.filter((line) => bare.has(line)));
      nothing.hidden = shown.length > 0;
      if (!entry?.isConnected) enterAt(body.querySelector(".cell"));
    },

    mark(step, focused) {
      for (const [line, row] of bare) if (row.steps.includes(step)) complete(line);
      chosen?.removeAttribute("aria-selected");
      (chosen = boxes.get(step))?.setAttribute("aria-selected", "true");
      if (boxes.get(focused)?.isConnected) reach(boxes.get(focused));
    },
  };
}

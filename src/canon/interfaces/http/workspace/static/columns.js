// Sorting the rows by one column, and keeping only those with certain values, dates or positions in it.
import { headline, POSITIONS } from "./cell.js";
import { button, dialog, field, fill, h } from "./dom.js";
import { session } from "./session.js";
import { figure } from "./words.js";

const MOST_VALUES = 40;
const DIRECTIONS = { date: ["Earliest first", "Latest first"], duration: ["Shortest first", "Longest first"], text: ["A to Z", "Z to A"], amount: ["Lowest first", "Highest first"] };
const GRAVEST_FIRST = ["deviation", "fallback", "unknown", "standard"];
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

/** Answers that have one value count as the same, however they are worded. */
const valueOf = (cell) => cell.value ?? gist(cell).toLowerCase();
const gist = (cell) => (cell.status === "answered" ? cell.answer?.match(/^(yes|no)(?=$|[,.;:])/i)?.[0] ?? headline(cell) : cell.gap_label ?? session.labels.results[cell.status]);
const dayOf = (cell) => cell?.measure?.[0] === "date" && cell.value;

export function columnRules(view, onChange) {
  const { columns, rows } = view.layout;
  const element = h("div.chips.rules");
  /** By column: `values`, `positions`, `from` and `to`. */
  const rules = new Map();
  let sort;
  const cellAt = (row, column) => view.cells.get(row.steps[column]);

  function admits(row) {
    return [...rules].every(([column, { values, positions, from, to }]) => {
      const cell = cellAt(row, column);
      const isInPeriod = !(from || to) || (dayOf(cell) && dayOf(cell) >= from && (!to || dayOf(cell) <= to));
      return cell && isInPeriod && (!values.length || values.includes(valueOf(cell))) && (!positions.length || positions.includes(cell.position));
    });
  }

  /** What has no value comes last either way, and amounts stay with those of their own unit. */
  function compare(first, second) {
    const [a, b] = [first, second].map((row) => cellAt(row, sort.column));
    if (sort.by === "position") return GRAVEST_FIRST.map((name) => (b?.position === name) - (a?.position === name)).find(Boolean) ?? 0;
    const rank = (cell) => (cell?.measure ? 0 : cell?.status === "answered" ? 1 : cell ? 2 : 3);
    if (rank(a) !== rank(b) || !a) return rank(a) - rank(b);
    const order = a.measure ? a.measure[1] - b.measure[1] : collator.compare(headline(a), headline(b));
    return (a.measure && collator.compare(a.measure[0], b.measure[0])) || (sort.by === "down" ? -order : order);
  }

  function form(column) {
    const [cells, rule] = [rows.map((row) => cellAt(row, column)).filter(Boolean), rules.get(column) ?? {}];
    const unit = cells.find((cell) => cell.measure)?.measure[0];
    const [up, down] = DIRECTIONS[unit === undefined ? "text" : unit] ?? DIRECTIONS.amount;
    const orders = { "": "Not by this column", up, down, ...(cells.some((cell) => cell.position) && { position: "Deviations first" }) };
    const order = h("select", Object.entries(orders).map(([value, label]) => h("option", { value, selected: sort?.column === column && sort.by === value }, label)));
    const [from, to] = [rule.from, rule.to].map((value) => h("input", { type: "date", value }));
    const values = boxes("Only these answers", Map.groupBy(cells, valueOf), ([cell]) => gist(cell), rule.values);
    const positions = boxes("Only these positions", Map.groupBy(cells.filter((cell) => cell.position), (cell) => cell.position), ([cell]) => POSITIONS[cell.position][1], rule.positions);
    function apply() {
      const made = { values: values.checked(), positions: positions.checked(), from: from.value, to: to.value };
      Object.values(made).some((part) => part.length) ? rules.set(column, made) : rules.delete(column);
      if (order.value || sort?.column === column) sort = order.value ? { column, by: order.value, label: orders[order.value] } : undefined;
    }
    return { apply, parts: [field("Sort", order), positions.element, unit === "date" ? h("div.pair", field("From", from), field("To", to)) : values.element] };
  }

  async function edit(column = 0) {
    const picker = h("select", { onchange: () => show() }, columns.map((text, value) => h("option", { value, selected: value === column }, text)));
    const holder = h("div");
    let current;
    const show = () => fill(holder, (current = form(Number(picker.value))).parts);
    show();
    await dialog({ title: "Sort and filter", body: [columns.length > 1 && field("Column", picker), holder], action: "Apply", submit: () => current.apply() });
    changed();
  }

  function changed() {
    const chip = (words, column, remove) => button([`${words}: `, h("bdi", columns[column]), " ✕"], () => (remove(), changed()), "chip.corrected", { title: "Take this off" });
    fill(element, sort && chip(sort.label, sort.column, () => (sort = undefined)), [...rules.keys()].map((column) => chip("Filtered", column, () => rules.delete(column))));
    onChange();
  }

  return { element, edit, admits, order: () => sort && compare, isNarrowed: () => rules.size > 0 };
}

/** A check box for each group of cells, the largest first. */
function boxes(legend, groups, label, checked = []) {
  const inputs = [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MOST_VALUES)
    .map(([value, cells]) => ({ value, cells, box: h("input", { type: "checkbox", checked: checked.includes(value) }) }));
  const lines = inputs.map(({ box, cells }) => h("label", box, h("bdi", label(cells)), h("span.note", figure(cells.length))));
  return { element: inputs.length > 0 && h("fieldset.values", h("legend", legend), lines), checked: () => inputs.filter(({ box }) => box.checked).map(({ value }) => value) };
}

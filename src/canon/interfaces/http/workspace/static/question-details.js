// What else a question may have: the kind of its answer, a position to compare it with, or a formula over other rows.
import { field, fill, h } from "./dom.js";
import { session } from "./session.js";

const TEXTS = { standard: "Standard", fallback: "Fallback", id: "Short name", formula: "Formula" };
const TYPES = { text: "Any", yes_no: "Yes or no", clauses: "Every clause" };

/** `items` gives the questions as they now are, and `change` takes one of them with its new fields. */
export function questionDetails(items, change) {
  const list = h("div");
  const help = h("p.note", "A standard may be yes, no, absent, a limit such as <= 60 days, names such as England | Ireland, or a sentence. A formula adds or subtracts other rows by their short names, as in start + term - notice.");
  const element = h("details.details", { ontoggle: draw }, h("summary", "Set answer types, positions and formulas"), help, list);

  function draw() {
    fill(list, element.open && items().map(row));
  }

  function row(item, at) {
    const oninput = (key) => ({ target }) => change(at, key, target.value.trim() || undefined);
    const types = session.answer_types.map((value) => h("option", { value, selected: value === item.answer_type }, TYPES[value] ?? value[0].toUpperCase() + value.slice(1)));
    const texts = Object.entries(TEXTS).map(([key, label]) => field(label, h("input", { value: item[key], oninput: oninput(key) })));
    return h("fieldset", h("legend", { dir: "auto" }, item.question), h("div", field("Answer", h("select", { oninput: oninput("answer_type") }, types)), texts));
  }

  return { element, draw };
}

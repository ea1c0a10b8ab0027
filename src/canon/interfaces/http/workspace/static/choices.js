// A choice of one among a few, each with a line that explains it.
import { h } from "./dom.js";

/** `options` gives a title and an explanation for each value. */
export function choices(name, legend, options, chosen) {
  const option = ([value, [title, explanation]]) =>
    h("label.choice", h("input", { type: "radio", name, value, checked: value === chosen }), h("strong", title), h("span.note", explanation));
  const element = h("fieldset", h("legend", legend), h("div.choices", Object.entries(options).map(option)));
  const choose = (value) => (element.querySelector(`[value="${value}"]`).checked = true);
  return { element, choose, value: () => element.querySelector(":checked").value };
}

"use strict";
// Document text reaches the page only as text nodes. Every offset is of UTF-8 bytes, never of JavaScript's characters.
const byId = (id) => document.getElementById(id);
const viewer = byId("viewer");
const results = [...document.querySelectorAll(".result")];
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
let sources;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function showSource(opener) {
  sources ??= JSON.parse(byId("sources").textContent);
  const [number, start, end, markStart = start, markEnd = start] = opener.dataset.at.split(" ").map(Number);
  const { source, size, pages, pieces } = sources[number];
  const [first, last, text] = pieces.find(([from, to]) => from <= start && end <= to);
  const bytes = new TextEncoder().encode(text);
  const slice = (from, to) => decoder.decode(bytes.subarray(from - first, to - first));
  const paged = (from, to) => {
    const nodes = [];
    pages.forEach((at, index) => {
      if (at < from || at >= to) return;
      const label = element("span", "page");
      label.dataset.label = `Page ${index + 1}`;
      nodes.push(slice(from, at), label);
      from = at;
    });
    return [...nodes, slice(from, to)];
  };
  const answer = element("strong", "", ...paged(markStart, markEnd));
  const quote = element("mark", "", ...paged(start, markStart), answer, ...paged(markEnd, end));
  const gap = (isCut) => (isCut ? [element("span", "gap", "The document goes on; this report leaves the rest out.")] : []);
  byId("viewer-title").textContent = `${source}, ${opener.dataset.place}`;
  byId("viewer-text").replaceChildren(...gap(first > 0), ...paged(first, start), quote, ...paged(end, last), ...gap(last < size));
  byId("viewer-text").hidden = false;
  quote.scrollIntoView({ block: "center" });
}

function showResult(result, opener) {
  byId("viewer-result").replaceChildren(...[...result.children].map((part) => part.cloneNode(true)));
  byId("viewer-title").textContent = "Result";
  byId("viewer-text").hidden = true;
  viewer.showModal();
  if (opener) showSource(opener);
}

function filter() {
  const status = document.querySelector("[aria-pressed=true]")?.dataset.only;
  const words = byId("find").value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const result of results) {
    const text = words.length ? (result.lowered ??= result.textContent.toLowerCase()) : "";
    result.hidden = (status && result.dataset.status !== status) || !words.every((word) => text.includes(word));
    shown += !result.hidden;
  }
  byId("showing").textContent = shown < results.length ? `Showing ${shown} of ${results.length} results.` : "";
}

document.addEventListener("click", (event) => {
  const opener = event.target.closest(".cite");
  const link = event.target.closest("a[href^='#r']");
  const only = event.target.closest("[data-only]");
  const linked = link && results.find((result) => `#${result.id}` === link.getAttribute("href"));
  if (opener && viewer.open) {
    showSource(opener);
  } else if (opener) {
    showResult(opener.closest("article"), opener);
  } else if (linked) {
    event.preventDefault();
    showResult(linked, linked.querySelector(":not(.nearest > figure) > figcaption > .cite"));
  } else if (only) {
    const wasPressed = only.ariaPressed === "true";
    for (const button of document.querySelectorAll("[data-only]")) button.ariaPressed = button === only && !wasPressed;
    filter();
  } else if (event.target === viewer || event.target === byId("viewer-close")) {
    viewer.close();
  }
});

byId("find").hidden = false;
byId("find").addEventListener("input", filter);
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details:not(.nearest)")) details.open = true;
});

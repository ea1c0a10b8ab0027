"use strict";
// Document text reaches the page only as text nodes. Every offset is of UTF-8 bytes, never of JavaScript's characters.
const byId = (id) => document.getElementById(id);
const viewer = byId("viewer");
const results = [...document.querySelectorAll(".result")];
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const MOST_MARKED = 300;
let sources;

/** A character that hides, or turns the text around it, is shown by its picture or its number. */
const visible = (text) => text
  .replace(/[\0-\x08\x0e-\x1f]/g, (found) => String.fromCharCode(0x2400 + found.charCodeAt(0)))
  .replace(/[\u202a-\u202e\u2066-\u2069]/g, (found) => `[U+${found.charCodeAt(0).toString(16).toUpperCase()}]`);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function showSource(opener) {
  sources ??= JSON.parse(byId("sources").textContent);
  const [number, start, end, markStart = start, markEnd = start] = opener.dataset.at.split(" ").map(Number);
  const { size, pages, pieces } = sources[number];
  const [first, last, text] = pieces.find(([from, to]) => from <= start && end <= to);
  const bytes = new TextEncoder().encode(text);
  const slice = (from, to) => visible(decoder.decode(bytes.subarray(from - first, to - first)));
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
  const named = document.querySelector(`figcaption > [data-at="${opener.dataset.at}"]`);
  byId("viewer-title").replaceChildren(...named.cloneNode(true).childNodes);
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
  const only = document.querySelector("[aria-pressed=true]")?.dataset.only;
  const words = byId("find").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const result of results) {
    const text = words.length ? (result.lowered ??= result.textContent.toLowerCase()) : "";
    result.hidden = (only && !result.dataset.is.split(" ").includes(only)) || !words.every((word) => text.includes(word));
  }
  const shown = results.filter((result) => !result.hidden);
  unmarkHits();
  if (words.length) shown.slice(0, MOST_MARKED).forEach((result) => markHits(result, words));
  const count = shown.length < results.length ? `Showing ${shown.length} of ${results.length} results.` : "";
  byId("showing").textContent = count + (words.length && shown.length > MOST_MARKED ? ` The words are marked in the first ${MOST_MARKED}.` : "");
}

/** A hit in folded text unfolds it. */
function markHits(result, words) {
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  const [walker, nodes] = [document.createTreeWalker(result, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) if (pattern.test(walker.currentNode.data)) nodes.push(walker.currentNode);
  for (const node of nodes) {
    const folded = node.parentNode.closest("details:not([open])");
    if (folded) folded.open = folded.dataset.unfolded = true;
    node.replaceWith(...node.data.split(pattern).map((piece, at) => (at % 2 ? element("mark", "hit", piece) : piece)));
  }
}

function unmarkHits() {
  const hits = [...document.querySelectorAll(".hit")];
  const parents = new Set(hits.map((hit) => hit.parentNode));
  for (const hit of hits) hit.replaceWith(hit.textContent);
  for (const parent of parents) parent.normalize();
  for (const details of document.querySelectorAll("[data-unfolded]")) {
    details.open = false;
    delete details.dataset.unfolded;
  }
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

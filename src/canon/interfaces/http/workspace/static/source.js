// The source beside a result: the document with its quotes marked, a search, and selecting text to quote.
import { button, fill, h, visible } from "./dom.js";
import { get } from "./server.js";
import { pageSheets, printedWidth, textSheets } from "./source-sheets.js";
import { SourceText } from "./source-text.js";
import { figure } from "./words.js";

const MOST_HITS = 1000;
const [MOST_ZOOM, LEGIBLE_PIXELS] = [3, 600];

/** `onQuote` gets the passage that the person wants to quote. */
export function sourceViewer(view, onQuote) {
  const names = h("select", { "aria-label": "Document", onchange: () => show(names.value) });
  const search = h("input", { type: "search", placeholder: "Search it", "aria-label": "Search the document", oninput: find, onkeydown });
  const [count, message] = [h("span.note", { role: "status" }), h("p.note.message")];
  const toggle = button("", () => ((prefersText = !prefersText), layOut()), "", { hidden: true });
  const zoomer = (sign, label, factor) => button(sign, () => zoomTo(zoom * factor), "icon", { "aria-label": label, title: label });
  const zoomers = h("span.zoomers", zoomer("−", "Smaller", 0.8), zoomer("+", "Larger", 1.25));
  const use = button("Correct with this text", () => onQuote(selection()), "primary.use", { hidden: true, onmousedown: (event) => event.preventDefault() });
  const paper = h("div.paper", { tabindex: 0, role: "region", "aria-label": "The document" });
  const element = h("section.source", { "aria-label": "Source" }, h("div.bar", names, search, count, zoomers, toggle), message, paper, use);
  let source, text, target, watcher, prefersText, zoom;
  let [sheets, cited, hits, hit, turn] = [[], [], [], 0, 0];

  const marks = () => [
    ...cited.filter((quote) => quote.source === source.name).flatMap(({ span, mark }) => [{ span, kind: "quote" }, ...(mark ? [{ span: mark, kind: "answer" }] : [])]),
    ...(target ? [{ span: target, kind: "target" }] : []),
    ...hits.map((span, number) => ({ span, kind: number === hit ? "hit.current" : "hit" })),
  ];

  async function show(name, span) {
    const own = ++turn;
    [names.value, target, hits, search.value] = [name, span, [], ""];
    fill(count);
    if (source?.name === name) return reveal();
    [source, sheets] = [null, []];
    fill(paper);
    fill(message);
    try {
      const found = await get(`workspace/runs/${view.id}/source`, { name }, view.signal);
      if (own !== turn) return;
      [source, text] = [found, new SourceText(found)];
      layOut();
    } catch (error) {
      if (own === turn) fill(message, `The document cannot be shown. ${error.message}`);
    }
  }

  function layOut() {
    const asPages = source.has_pictures && !prefersText;
    const { name } = source;
    const ofPage = (route, number) => get(`workspace/runs/${view.id}/${route}`, { name, number }, view.signal);
    const own = (sheets = asPages ? pageSheets(source, text, ofPage) : textSheets(source, text));
    fill(toggle, asPages ? "Show text" : "Show pages").hidden = !source.has_pictures;
    fill(paper, h("div", own.map((sheet) => sheet.element))).scrollTop = 0;
    zoomers.hidden = !asPages;
    const [left, right] = asPages ? printedWidth(source) : [0, 1];
    zoomTo(Math.min(MOST_ZOOM, Math.max(1 / (right - left), asPages ? LEGIBLE_PIXELS / paper.clientWidth : 1)));
    paper.scrollLeft = left * paper.scrollWidth;
    watcher?.disconnect();
    const onSight = (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(own.find((sheet) => sheet.element === entry.target), { once: true }));
    watcher = new IntersectionObserver(onSight, { root: paper, rootMargin: "400px" });
    reveal().then(() => own === sheets && own.forEach((sheet) => watcher.observe(sheet.element)));
  }

  function zoomTo(scale) {
    const middle = (paper.scrollTop + paper.clientHeight / 2) / paper.scrollHeight;
    paper.style.setProperty("--zoom", (zoom = Math.max(1, Math.min(MOST_ZOOM, scale))));
    if (paper.scrollTop) paper.scrollTop = middle * paper.scrollHeight - paper.clientHeight / 2;
  }

  /** Where a page cannot be drawn, the text takes its place, and the person is told why. */
  async function draw(sheet, { once } = {}) {
    if (!sheets.includes(sheet) || (once && sheet.isDrawn)) return;
    sheet.isDrawn = true;
    await sheet.draw(marks()).catch((error) => {
      if (!sheets.includes(sheet) || error.name === "AbortError") return;
      fill(message, `The page cannot be shown, so here is its text. ${error.message}`);
      source.has_pictures = false;
      layOut();
    });
  }

  async function reveal() {
    const span = hits[hit] ?? target;
    const sheet = span && sheets.find((other) => other.holds(span[0]));
    await Promise.all(sheets.filter((other) => other.isDrawn || other === sheet).map((other) => draw(other)));
    if (!sheet?.element.isConnected) return;
    const marked = [...sheet.element.querySelectorAll(hits.length ? ".current" : ".target")];
    const [places, frame] = [(marked.length ? marked : [sheet.element]).map((mark) => mark.getBoundingClientRect()), paper.getBoundingClientRect()];
    const [left, right] = [Math.min(...places.map((place) => place.left)), Math.max(...places.map((place) => place.right))];
    paper.scrollTop += places[0].top - frame.top - frame.height / 3;
    // Sideways only as far as it takes, and never past the start of the quote's lines.
    if (marked.length) paper.scrollLeft += Math.min(left - frame.left - 8, Math.max(0, right - frame.left - paper.clientWidth + 8));
  }

  function find() {
    if (source) [hits, hit] = [text.find(search.value, MOST_HITS), 0];
    showHit();
  }

  function showHit() {
    fill(count, search.value.trim() && (hits.length ? `${hit + 1} of ${figure(hits.length)}${hits.length === MOST_HITS ? "+" : ""}` : "Not found"));
    offerSelection();
    if (source) reveal();
  }

  function onkeydown(event) {
    if (event.key === "Escape") paper.focus();
    if (event.key !== "Enter" || !hits.length) return;
    hit = (hit + hits.length + (event.shiftKey ? -1 : 1)) % hits.length;
    showHit();
  }

  /** What is selected or, for those who have no mouse, what the search has found. */
  function selection() {
    const selected = source && (text.selected(paper) ?? hits[hit]);
    if (!selected) return null;
    const span = text.around(selected);
    return { source: source.name, span, quote: text.slice(...span), selected: text.slice(...selected) };
  }

  const offerSelection = () => (use.hidden = !(view.mayDecide() && selection()));
  document.addEventListener("selectionchange", offerSelection, { signal: view.signal });

  // Turning a phone, or resizing the window, moves every line.
  let width;
  new ResizeObserver(() => width !== (width = element.offsetWidth) && source && reveal()).observe(element);

  /** Shows a passage among these documents, with the result's quotes marked. */
  function open(sources, passage, quotes) {
    cited = quotes;
    [element.hidden, use.hidden] = [!sources.length, true];
    fill(names, sources.map((value) => h("option", { value }, `\u200e${visible(value)}`)));
    if (sources.length) show(passage?.source ?? sources[0], passage?.span);
  }

  return { element, open, selection, focusSearch: () => search.focus() };
}

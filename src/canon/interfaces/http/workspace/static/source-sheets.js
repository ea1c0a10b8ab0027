// A document as a row of sheets, each drawn only when it comes into view: its real pages, or pieces of its text.
import { fill, h } from "./dom.js";

const PIECE_BYTES = 12_000;
const BOX_UNITS = 10_000;

/** Each sheet has an `element`, `holds(byte)` and `draw(marks)`. */
export function textSheets({ pages }, text) {
  const starts = pages.length ? [0, ...pages.slice(1)] : [0];
  if (!pages.length) {
    for (const [start] of text.sentences) {
      const due = start - starts.at(-1) - PIECE_BYTES;
      if (due > 0 && (text.bytes[start - 1] === 10 || due > PIECE_BYTES)) starts.push(start);
    }
  }
  return starts.map((from, number) => {
    const to = starts[number + 1] ?? text.bytes.length;
    const element = h("div.text", { "data-page": pages.length > 0 && `Page ${number + 1}` });
    element.style.setProperty("--bytes", to - from);
    return { element, holds: (at) => from <= at && at < to, draw: async (marks) => fill(element, text.nodes(from, to, marks)) };
  });
}

/** A page is a picture with its text laid over it unseen, so that it can be marked and selected. */
export function pageSheets({ pages, boxes }, text, picture) {
  const byPage = Map.groupBy(boxes, ([, , page]) => page);
  return pages.map((from, index) => {
    const [image, layer] = [h("img", { alt: `Page ${index + 1}` }), h("div.layer")];
    const element = h("div.page", { "data-page": `Page ${index + 1} of ${pages.length}` }, layer);
    const lines = (byPage.get(index + 1) ?? []).map((box) => ({ box, line: placed(box) }));
    let loading;

    async function load() {
      image.src = URL.createObjectURL(await picture(index + 1));
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      const shape = image.naturalWidth / image.naturalHeight;
      if (element.parentNode && !element.parentNode.style.getPropertyValue("--shape")) element.parentNode.style.setProperty("--shape", shape);
      element.style.setProperty("--shape", shape);
      element.prepend(image);
    }

    async function draw(marks) {
      await (loading ??= load());
      fill(layer, lines.map(({ box: [start, end], line }) => fill(line, text.nodes(start, end, marks))));
      const widths = lines.map(({ line }) => line.offsetWidth / layer.offsetWidth);
      lines.forEach(({ box: [, , , left, , right], line }, at) => (line.style.scale = `${(right - left) / BOX_UNITS / widths[at]} 1`));
    }

    const holds = (at) => (boxes.length ? lines.some(({ box }) => box[0] <= at && at < box[1]) : from <= at && at < (pages[index + 1] ?? Infinity));
    return { element, holds, draw };
  });
}

/** The left and the right edge of nearly all the text, as fractions of a page, so that the margins need take no room. */
export function printedWidth({ boxes }) {
  const edge = (side, share) => boxes.map((box) => box[side] / BOX_UNITS).sort((a, b) => a - b)[Math.floor(boxes.length * share)];
  const [left, right] = [Math.max(0, edge(3, 0.01) - 0.04), Math.min(1, edge(5, 0.99) + 0.04)];
  return [left, Math.max(right, left + 0.55)];
}

function placed([, , , left, top, , bottom]) {
  const [line, percent] = [h("span"), (units) => (100 * units) / BOX_UNITS];
  Object.assign(line.style, { left: `${percent(left)}%`, top: `${percent(top)}%`, fontSize: `${percent(bottom - top)}cqh` });
  return line;
}

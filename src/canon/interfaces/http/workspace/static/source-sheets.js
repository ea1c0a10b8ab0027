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

/** A page is a picture with each word laid over it unseen, so that it can be marked and selected. `ofPage` fetches either. */
export function pageSheets({ pages, boxes }, text, ofPage) {
  const byPage = Map.groupBy(boxes, ([, , page]) => page);
  return pages.map((from, index) => {
    const [image, layer] = [h("img", { alt: `Page ${index + 1}` }), h("div.layer")];
    const element = h("div.page", { "data-page": `Page ${index + 1} of ${pages.length}` }, layer);
    let loading, pieces;

    async function load() {
      const [picture, words] = await Promise.all([ofPage("page", index + 1), ofPage("words", index + 1)]);
      pieces = withSpaces(words.boxes).map((box) => ({ box, piece: placed(box) }));
      image.src = URL.createObjectURL(picture);
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      const shape = image.naturalWidth / image.naturalHeight;
      if (element.parentNode && !element.parentNode.style.getPropertyValue("--shape")) element.parentNode.style.setProperty("--shape", shape);
      element.style.setProperty("--shape", shape);
      element.prepend(image);
    }

    async function draw(marks) {
      await (loading ??= load());
      fill(layer, pieces.map(({ box: [start, end], piece }) => ((piece.style.scale = ""), fill(piece, text.nodes(start, end, marks)))));
      const widths = pieces.map(({ piece }) => piece.getBoundingClientRect().width / layer.offsetWidth);
      pieces.forEach(({ box: [, , , left, , right], piece }, at) => (piece.style.scale = `${(right - left) / BOX_UNITS / widths[at]} 1`));
    }

    const holds = (at) => (boxes.length ? (byPage.get(index + 1) ?? []).some(([start, end]) => start <= at && at < end) : from <= at && at < (pages[index + 1] ?? Infinity));
    return { element, holds, draw };
  });
}

/** The left and the right edge of nearly all the text, as fractions of a page, so that the margins need take no room. */
export function printedWidth({ boxes }) {
  const edge = (side, share) => boxes.map((box) => box[side] / BOX_UNITS).sort((a, b) => a - b)[Math.floor(boxes.length * share)];
  const [left, right] = [Math.max(0, edge(3, 0.01) - 0.04), Math.min(1, edge(5, 0.99) + 0.04)];
  return [left, Math.max(right, left + 0.55)];
}

/** The space between two words of a line gets a box too, so that a mark or a selection has no holes. */
function withSpaces(boxes) {
  return boxes.flatMap((box, at) => {
    const [[, end, page, , top, right, bottom], [start, , , left, nextTop] = []] = [box, boxes[at + 1]];
    const isBeside = end < start && start - end <= 3 && right < left && Math.abs(top - nextTop) < (bottom - top) / 2;
    return isBeside ? [box, [end, start, page, right, top, left, bottom]] : [box];
  });
}

function placed([, , , left, top, , bottom]) {
  const [piece, percent] = [h("span"), (units) => (100 * units) / BOX_UNITS];
  Object.assign(piece.style, { left: `${percent(left)}%`, top: `${percent(top)}%`, fontSize: `${percent(bottom - top)}cqh` });
  return piece;
}

// A document's text on the screen. Every range is of UTF-8 bytes, as in the record, and never of JavaScript's characters.
import { CONTROLS, h } from "./dom.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const size = (text) => encoder.encode(text).length;
/** The byte at which each text node on the screen starts. */
const starts = new WeakMap();

export class SourceText {
  constructor({ text, sentences }) {
    Object.assign(this, { text, sentences, bytes: encoder.encode(text) });
  }

  slice(from, to) {
    return decoder.decode(this.bytes.subarray(from, to));
  }

  /** The nodes that show a range. Each mark has a `span` and a `kind`. */
  nodes(from, to, marks) {
    const within = marks.filter(({ span }) => span[0] < to && from < span[1]);
    const cuts = [...new Set([from, to, ...within.flatMap(({ span }) => span).filter((at) => from < at && at < to)])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, number) => {
      const kinds = within.filter(({ span }) => span[0] < end && cuts[number] < span[1]).map(({ kind }) => kind);
      const nodes = this.#plain(cuts[number], end);
      return kinds.length ? h(`mark.${kinds.join(".")}`, nodes) : nodes;
    });
  }

  #plain(at, to) {
    return this.slice(at, to).split(new RegExp(`(${CONTROLS.source})`)).map((piece, number) => {
      const node = number % 2 ? h("span.control", piece) : new Text(piece);
      starts.set(node, at);
      at += size(piece);
      return node;
    });
  }

  /** Where these words stand, whatever their case, their quotation marks and the space between them. */
  find(words, most) {
    const pattern = words.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]").replace(/["“”]/g, '["“”]');
    const spans = [];
    let [character, byte] = [0, 0];
    for (const found of pattern ? this.text.matchAll(new RegExp(pattern, "giu")) : []) {
      [character, byte] = [found.index, byte + size(this.text.slice(character, found.index))];
      if (spans.push([byte, byte + size(found[0])]) === most) break;
    }
    return spans;
  }

  /** The range that the person has selected inside this element, if any. */
  selected(element) {
    const selection = getSelection();
    if (selection.isCollapsed || !element.contains(selection.anchorNode)) return null;
    const [range, walker, edges] = [selection.getRangeAt(0), document.createTreeWalker(element, NodeFilter.SHOW_TEXT), []];
    for (let node; (node = walker.nextNode()); ) {
      if (!starts.has(node) || !range.intersectsNode(node)) continue;
      const from = node === range.startContainer ? range.startOffset : 0;
      const piece = node.data.slice(from, node === range.endContainer ? range.endOffset : undefined);
      const start = starts.get(node) + size(node.data.slice(0, from + piece.length - piece.trimStart().length));
      if (piece.trim()) edges.push(start, start + size(piece.trim()));
    }
    return edges.length ? [edges[0], edges.at(-1)] : null;
  }

  /** A quote has to be judged on its own, so it takes in the whole sentences around a range. */
  around([from, to]) {
    const touched = this.sentences.filter(([start, end]) => start < to && from < end);
    return [Math.min(from, touched[0]?.[0] ?? from), Math.max(to, touched.at(-1)?.[1] ?? to)];
  }
}

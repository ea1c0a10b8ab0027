// What a review would send to a chat model, kept in view while the review is being set up.
import { fill, h } from "./dom.js";
import { send } from "./server.js";

const EVERY_MILLISECONDS = 400;

/** `request` gives the review as it stands, or nothing while it has no questions or sends nothing. */
export function sendingNote(request, signal) {
  const element = h("p.sending", { role: "status" });
  let asked;

  async function update() {
    const json = request();
    const wanted = JSON.stringify(json);
    if (wanted === asked) return;
    asked = wanted;
    fill(element, json && "Working out how much will be sent…");
    if (!json) return;
    const sentence = await send("workspace/runs/estimate", { json, signal }).then((found) => found.sentence, (error) => error.message);
    if (wanted === asked) fill(element, sentence);
  }

  const timer = setInterval(update, EVERY_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return element;
}

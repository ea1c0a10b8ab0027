// All that people have done in a review, newest first.
import { dialog, fileName, h } from "./dom.js";
import { get } from "./server.js";
import { session } from "./session.js";
import { moment } from "./words.js";

const ACTS = {
  signed: "signed the review",
  erased: "erased documents",
  archived: "It was archived",
  brought_back: "It was brought back",
  sent: "Its findings were sent to a chat model, to word a memo",
};

export async function showHistory(view) {
  const { history } = await get(`api/v1/runs/${view.id}/review/happenings`, {}, view.signal);
  const body = history.length ? h("ol.history", { tabindex: 0 }, history.reverse().map(item)) : h("p", "Nobody has done anything in this review yet.");
  await dialog({ title: "History", body, action: "Close", cancel: false, submit: () => {} });
}

function item({ at, act, by, note, question, scope, review }) {
  const word = review?.answer ?? session.labels.results[review?.status];
  const what = review ? [review.state === "open" ? "reopened" : review.state, " ", h("q", h("bdi", question)), scope && [" in ", fileName(scope)], word && [": ", h("bdi", word)]] : ACTS[act];
  return h("li", h("span.note", moment(at)), h("p", by && [h("strong", h("bdi", by)), " "], what), note && h("p.note", h("q", h("bdi", note))));
}

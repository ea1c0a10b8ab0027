// Shows the screen that the address names. A screen stops its work when its signal is aborted.
import { fill, h } from "./dom.js";
import { showNewReview } from "./new-review.js";
import { showRunList } from "./run-list.js";
import { showRun } from "./run.js";
import { openSession } from "./session.js";

const main = document.querySelector("main");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const show = path === "" ? showRunList : path === "new" ? showNewReview : showRun;
  const screen = h("div.screen");
  fill(main, screen).focus();
  document.title = "Canon";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash.slice(2) === path ? "page" : null;
  await show(screen, { path, query: new URLSearchParams(query), signal: leaving.signal }).catch((error) => fail(screen, error));
}

function fail(screen, error) {
  if (error.name === "AbortError") return;
  const back = h("p", h("a", { href: "#" }, "See all reviews"));
  fill(screen, h("div.sheet", h("h1", "This cannot be shown"), h("p", { role: "alert" }, error.message), back));
  if (!error.code) reportError(error);
}

// A file that is dropped beside its target would otherwise take the place of the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
openSession().then(() => (addEventListener("hashchange", route), route()), (error) => fail(main, error));

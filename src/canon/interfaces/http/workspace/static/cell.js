// What a result is at a glance. The grid, its filters and the pane all go by this.
import { session } from "./session.js";

/** For each position against the playbook, its colour and its words. */
export const POSITIONS = {
  standard: ["accepted", "Standard"],
  fallback: ["doubtful", "Fallback"],
  deviation: ["failed", "Deviation"],
  unknown: ["insufficient", "Position unknown"],
};

export const isDecided = (cell) => cell.state === "accepted" || cell.state === "corrected";

export const isBroken = (cell) => cell.status === "failed" || cell.status === "rejected";

/** Its answer, or else how it came out. */
export const headline = (cell) => (["answered", "waiting", "done"].includes(cell.status) && cell.answer) || cell.silence || session.labels.results[cell.status];

/** The colour of its review or its doubt, and the words that go with that colour. */
export function standing(cell) {
  if (cell.state && cell.state !== "open") return { tone: cell.state, words: session.labels.reviews[cell.state] };
  if (cell.is_suggested) return { tone: "stale", words: "Decided before, in other words" };
  if (cell.status === "waiting" && cell.answer) return { tone: "doubtful", words: session.labels.results.waiting };
  if (isBroken(cell)) return { tone: "failed", words: "No answer was given" };
  return cell.doubt ? { tone: "doubtful", words: cell.status === "conflicting" ? "Doubtful" : cell.doubt.replace(/\.$/, "") } : { tone: "" };
}

/** The lower, the sooner a person should look at it. */
export function urgency(cell) {
  if (!cell?.state || isDecided(cell)) return 9;
  if (cell.state === "stale" || cell.is_suggested) return 0;
  if (isBroken(cell)) return 1;
  if (cell.doubt) return 2 + (cell.status === "conflicting" ? 0 : (cell.confidence ?? 0.5));
  return cell.status === "insufficient" ? 4 : 5 + (cell.confidence ?? 1);
}

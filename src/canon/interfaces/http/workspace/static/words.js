// Numbers and times, as a person would say them.

export const figure = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

export const moment = (timestamp) => new Date(timestamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function timeLeft(seconds) {
  if (seconds < 50) return "less than a minute left";
  const minutes = Math.round(seconds / 60);
  return `about ${minutes < 100 ? counted(minutes, "minute") : counted(Math.round(minutes / 60), "hour")} left`;
}

export const progressOf = ([label, done, total]) => (total ? `${label}: ${figure(done)} of ${figure(total)}` : `${label}…`);

// Corrections that a person has begun and not saved. They last as long as the tab, wherever the person goes in it.

export function drafts(runId) {
  const key = (step) => `correction ${runId} ${step}`;
  return {
    get: (step) => JSON.parse(sessionStorage.getItem(key(step))),
    set: (step, draft) => sessionStorage.setItem(key(step), JSON.stringify(draft)),
    drop: (step) => sessionStorage.removeItem(key(step)),
  };
}

"use strict";
// The parts that are put into the page come from the server's templates, which escape all text.
const byId = (id) => document.getElementById(id);
const [token, tenant] = [byId("token"), byId("tenant")];
const identity = token ?? tenant;
let timer;

async function call(path, body, more = {}) {
  const url = new URL(path, location);
  if (tenant) url.searchParams.set("tenant_id", tenant.value);
  const headers = { "Content-Type": "application/json", ...more };
  if (token) headers.Authorization = `Bearer ${token.value}`;
  const response = await fetch(url, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

async function attempt(work) {
  byId("trouble").hidden = true;
  try {
    await work();
  } catch (error) {
    Object.assign(byId("trouble"), { textContent: error.message, hidden: false });
  }
}

async function show() {
  clearTimeout(timer);
  const chosen = location.hash;
  try {
    const run = chosen ? await (await call(`page/runs/${encodeURIComponent(chosen.slice(1))}`)).text() : "";
    if (chosen === location.hash) byId("run").innerHTML = run;
  } finally {
    byId("runs").innerHTML = await (await call("page/runs")).text();
  }
  if (byId("run").querySelector("section[data-status=running]")) timer = setTimeout(() => attempt(show), 1000);
}

const forms = {
  async "sign-in"() {
    if (sessionStorage[identity.id] || tenant) history.replaceState(null, "", location.pathname);
    sessionStorage[identity.id] = identity.value;
    byId("run").innerHTML = byId("runs").innerHTML = "";
    await show();
  },
  async ask({ subjects, ...choices }, job) {
    const lines = subjects.split("\n").filter((line) => line.trim());
    const body = { ...choices, [job === "ask" ? "questions" : "statements"]: lines };
    location.hash = (await (await call(`api/v1/${job}`, body, { Prefer: "respond-async" })).json()).run_id;
  },
  async decide(fields, decision, form) {
    await call(`api/v1/runs/${form.closest("section").dataset.run}/${decision}`, { ...fields, ...form.dataset });
    await show();
  },
};

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [form, button] = [event.target, event.submitter];
  [button.disabled, byId("working").textContent] = [true, "Working…"];
  await attempt(() => forms[form.id](Object.fromEntries(new FormData(form)), button.value, form));
  [button.disabled, byId("working").textContent] = [false, ""];
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.get) return;
  attempt(async () => {
    const { run } = target.closest("section").dataset;
    const href = URL.createObjectURL(await (await call(`api/v1/runs/${run}/${target.dataset.get}`)).blob());
    Object.assign(document.createElement("a"), { href, download: `${run}.${target.dataset.suffix}` }).click();
  });
});

addEventListener("hashchange", () => attempt(show).then(() => byId("run").focus()));
identity.value = sessionStorage[identity.id] ?? identity.value;
if (identity.value) attempt(show);

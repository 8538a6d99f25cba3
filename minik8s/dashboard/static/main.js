// Wires the page together. Any change to the model draws it again, at most once a frame.

import { byId, preciseClock, setOptions, setText, sleep } from "./dom.js";
import { Inspector } from "./inspector.js";
import { renderLab } from "./lab.js";
import { ALL, Model, OWN } from "./model.js";
import { Nodes } from "./nodes.js";
import { ask, follow, signIn } from "./server.js";
import { Switch } from "./switches.js";
import { Timeline } from "./timeline.js";
import { Tree } from "./tree.js";

let frame = null;
let connection = { state: "Connecting" };
let switchFailure = "";

const model = new Model(() => (frame ??= requestAnimationFrame(render)));
const timeline = new Timeline(model);
const views = [timeline, new Tree(model), new Nodes(model), new Inspector(model)];
const switches = new Map([
  ["controller-manager", new Switch("controller-manager", "the controller manager", "Controllers")],
  ["scheduler", new Switch("scheduler", "the scheduler", "Scheduler")],
]);

function render() {
  frame = null;
  byId("timeline").hidden = Boolean(model.status.exam);
  for (const view of views) view.render();
  renderHeader();
  renderLab(model.status.lab);
}

function renderHeader() {
  const { version, speed, components } = model.status;
  if (version) setText(byId("version"), `Kubernetes ${version}${speed === 1 ? "" : ` at ${speed}× speed`}`);
  const past = !model.isLive && model.log[model.position - 1];
  setText(byId("connection"), connection.state ?? (past ? `As of ${preciseClock(past.time)}` : "Live"));
  byId("connection").className = `pill ${connection.state ? "bad" : past ? "busy" : "good"}`;
  setText(byId("notice"), connection.message ?? switchFailure);
  byId("notice").hidden = !byId("notice").textContent;
  document.body.classList.toggle("stale", Boolean(connection.state));
  for (const [name, its] of switches) its.show(components[name] === "Running");
  const names = new Set([OWN, ALL, model.namespace]);
  for (const card of model.cards.values()) if (card.resource === "namespaces") names.add(card.name);
  const labels = new Map([[OWN, "Your namespaces"], [ALL, "All namespaces"]]);
  setOptions(byId("namespace"), [...names].sort().map((name) => [name, labels.get(name) ?? name]), model.namespace);
}

async function refreshStatus() {
  const status = await ask("status").catch(() => model.status);
  if (status.exam && !model.isLive) timeline.goLive();
  if (JSON.stringify(status) !== JSON.stringify(model.status)) model.update({ status });
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.theme ?? (prefersDark.matches ? "dark" : "light");
  model.update();
}

function toggleTheme() {
  localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  applyTheme();
}

const shortcuts = {
  "/": () => byId("search").focus(),
  "[": () => timeline.step(-1),
  "]": () => timeline.step(1),
  p: () => timeline.toggleReplay(),
  l: () => timeline.goLive(),
  t: toggleTheme,
  Escape: () => model.update({ selected: null }),
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", applyTheme);
applyTheme();
byId("switches").append(...[...switches.values()].map((its) => its.button));
byId("theme").addEventListener("click", toggleTheme);
byId("namespace").addEventListener("change", ({ target }) => model.update({ namespace: target.value }));
byId("search").addEventListener("input", ({ target }) => model.update({ search: target.value.trim().toLowerCase() }));
addEventListener("resize", () => model.update());
addEventListener("hashchange", signIn);
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, [type=search]");
  if (isTyping || event.ctrlKey || event.metaKey || !shortcuts[event.key]) return;
  event.preventDefault();
  shortcuts[event.key]();
});
document.addEventListener("switched", async ({ detail: { error, done } }) => {
  switchFailure = error?.message ?? "";
  await refreshStatus();
  done();
  model.update();
});

await signIn();
follow(model, (error) => {
  connection = error ? { state: error.status === 401 ? "Locked" : "Reconnecting", message: error.message } : {};
  model.update();
});
for (; ; await sleep(2500)) if (!document.hidden) await refreshStatus();

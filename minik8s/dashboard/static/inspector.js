// The selected object: why it is as it is, its YAML, its events and its logs.

import { byId, clock, element, setOptions, setText } from "./dom.js";
import { ask } from "./server.js";

const TABS = { why: "Why", yaml: "YAML", events: "Events", logs: "Logs" };
const REFRESH = 2000;
const SETTLE = 120;
const MOST_COLOURED_LINES = 3000;

export class Inspector {
  #model;
  #tab = "why";
  #container = "";
  #buttons = new Map();
  #question = "";
  #answer = "";
  #timer = null;

  constructor(model) {
    this.#model = model;
    for (const [tab, label] of Object.entries(TABS)) {
      const button = Object.assign(element("button", "", label), { role: "tab" });
      button.addEventListener("click", () => this.#choose(tab));
      this.#buttons.set(tab, button);
      byId("tabs").append(button);
    }
    byId("tabs").addEventListener("keydown", ({ key }) => {
      const [tabs, move] = [this.#tabs, { ArrowRight: 1, ArrowLeft: -1 }[key]];
      if (move) this.#choose(tabs.at((tabs.indexOf(this.#shownTab) + move) % tabs.length));
    });
    byId("close").addEventListener("click", () => model.update({ selected: null }));
    byId("previous").addEventListener("change", () => this.render());
    byId("container").addEventListener("change", ({ target }) => {
      this.#container = `${model.selected.id}/${target.value}`;
      this.render();
    });
  }

  get #tabs() {
    const isOffered = { why: !this.#model.status.exam, logs: this.#model.selected?.resource === "pods" };
    return Object.keys(TABS).filter((tab) => isOffered[tab] ?? true);
  }

  get #shownTab() {
    return this.#tabs.includes(this.#tab) ? this.#tab : this.#tabs[0];
  }

  render() {
    const { selected, revision, status } = this.#model;
    byId("inspector").hidden = !selected;
    byId("guide").hidden = Boolean(selected || status.lab || status.exam);
    if (!selected) return this.#askSoon("");
    const tab = this.#shownTab;
    setText(byId("subject-kind"), selected.kind);
    setText(byId("subject"), selected.name);
    for (const [name, button] of this.#buttons) {
      const state = { ariaSelected: String(name === tab), tabIndex: name === tab ? 0 : -1 };
      Object.assign(button, state, { hidden: !this.#tabs.includes(name) });
    }
    byId("log-options").hidden = tab !== "logs";
    const { resource, namespace, name, id } = selected;
    const container = this.#container.startsWith(id) ? this.#container.slice(id.length + 1) : "";
    const options = { yaml: { at: revision }, logs: { container, previous: byId("previous").checked } }[tab];
    this.#askSoon(JSON.stringify([tab, { resource, namespace, name, ...options }, revision > 0]));
  }

  #choose(tab) {
    this.#tab = tab;
    this.render();
    this.#buttons.get(tab).focus();
  }

  /** Waits a moment, so that holding an arrow key asks only about where it ends. */
  #askSoon(question) {
    if (question === this.#question) return;
    this.#question = question;
    byId("view").ariaBusy = "true";
    clearTimeout(this.#timer);
    if (question) this.#timer = setTimeout(() => this.#load(question), SETTLE);
  }

  async #load(question) {
    const [tab, query, isPast] = JSON.parse(question);
    const reply = await ask(tab, query).catch((error) => ({ failure: error.message }));
    if (question !== this.#question) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(question), REFRESH);
    const [view, answer] = [byId("view"), question + JSON.stringify(reply)];
    view.ariaBusy = null;
    if (answer === this.#answer) return; // so that selected text stays selected
    this.#answer = answer;
    const isAtEnd = view.scrollTop + view.clientHeight >= view.scrollHeight - 4;
    view.replaceChildren(...(reply.failure ? [element("p", "empty", reply.failure)] : VIEWS[tab](reply)));
    if (isPast && tab !== "yaml") view.prepend(element("p", "faint note", "This tab shows the present."));
    if (tab === "logs" && isAtEnd) view.scrollTop = view.scrollHeight;
  }
}

const VIEWS = {
  why: (finding) => [findingView(finding)],
  yaml: ({ text }) => [element("pre", "", ...yamlView(text))],
  events: ({ events }) => (events.length ? events.reverse().map(eventView) : [element("p", "empty", "No events.")]),
  logs: ({ containers, container, text, problem }) => {
    setOptions(byId("container"), containers.map((name) => [name, name]), container);
    return [text ? element("pre", "log", text) : element("p", "empty", problem || "It has written nothing.")];
  },
};

function findingView({ summary, details, causes, commands, is_well: isWell }) {
  return element(
    "div",
    `finding ${isWell ? "well" : "unwell"}`,
    element("p", "summary", summary),
    ...details.map((line) => (line.startsWith("log: ") ? element("pre", "log", line.slice(5)) : element("p", "", line))),
    ...causes.map(findingView),
    ...commands.map((command) => element("pre", "command", command)),
  );
}

function yamlView(text) {
  const lines = text.split(/^/m);
  if (lines.length > MOST_COLOURED_LINES) return [text];
  return lines.flatMap((line) => {
    const parts = /^([ -]*)([\w./][\w./-]*):(\s.*)$/s.exec(line);
    return parts ? [parts[1], element("span", "key", parts[2]), `:${parts[3]}`] : [line];
  });
}

function eventView({ type, reason, message, count, time }) {
  const state = element("span", `state ${type === "Warning" ? "bad" : "good"}`, reason ?? "");
  const when = element("span", "faint", `${count > 1 ? `${count} times, last ` : ""}${clock(Date.parse(time) / 1000)}`);
  return element("div", "event", element("div", "facts", state, when), element("p", "", message ?? ""));
}

// Each node with its pods. Elements are kept, and touched only when what they show has changed.

import { arrange, byId, counted, element, nameElement, setText } from "./dom.js";
import { byName } from "./model.js";
import { Switch } from "./switches.js";

const NAMED_UP_TO = 60;
const TONES = { good: "ready", busy: "not ready", bad: "failing", leaving: "terminating", done: "completed" };

export class Nodes {
  #model;
  #box = byId("nodes");
  #nodes = new Map();
  #pods = new Map();

  constructor(model) {
    this.#model = model;
  }

  render() {
    const model = this.#model;
    const nodes = new Map();
    const podsOn = new Map();
    const pods = [];
    for (const card of model.cards.values()) {
      if (card.resource === "nodes") nodes.set(card.name, card);
      else if (card.resource === "pods" && model.inScope(card.namespace) && card.name.includes(model.search)) {
        pods.push(card);
        podsOn.get(card.node)?.push(card) ?? podsOn.set(card.node, [card]);
      }
    }
    const names = [...new Set([...nodes.keys(), ...podsOn.keys()])].filter(Boolean).sort();
    const hasKin = model.selected && pods.some((pod) => model.descends(pod.owner, model.selected.id));
    const [unbound, ...boxes] = ["", ...names].map((name) => {
      const box = this.#nodes.get(name) ?? this.#nodes.set(name, new NodeBox(model, name)).get(name);
      const itsPods = (podsOn.get(name) ?? []).sort(byName);
      return box.show(nodes.get(name), itsPods, itsPods.map((pod) => this.#tile(pod, hasKin)));
    });
    arrange(this.#box, boxes);
    arrange(byId("unbound"), [unbound]);
    this.#box.parentElement.classList.toggle("dense", pods.length > NAMED_UP_TO);
    for (const id of this.#pods.keys()) if (!model.cards.has(id)) this.#pods.delete(id);
    this.#count(pods);
  }

  #tile(pod, hasKin) {
    const model = this.#model;
    let known = this.#pods.get(pod.id);
    if (!known) {
      const tile = element("div", "", nameElement(pod.name), element("span", "status"));
      known = { tile: Object.assign(tile, { id: `pod-${pod.id}`, role: "option" }) };
      this.#pods.set(pod.id, known);
    }
    const isSelected = pod.id === model.selected?.id;
    const emphasis = isSelected ? "selected" : hasKin && !model.descends(pod.owner, model.selected.id) ? "aside" : "";
    if (known.pod !== pod || known.emphasis !== emphasis) {
      const title = `${pod.namespace}/${pod.name}: ${pod.status}`;
      const className = `pod ${pod.tone} ${model.hueOf(pod.owner)} ${emphasis}`;
      Object.assign(known, { pod, emphasis });
      Object.assign(known.tile, { className, title, ariaLabel: title, ariaSelected: String(isSelected) });
      setText(known.tile.lastChild, pod.tone === "good" ? "" : pod.status);
    }
    return known.tile;
  }

  #count(pods) {
    const entries = Object.entries(TONES).flatMap(([tone, words]) => {
      const number = pods.filter((pod) => pod.tone === tone).length;
      return number ? [element("span", `state ${tone}`, `${number} ${words}`)] : [];
    });
    byId("census").replaceChildren(...entries);
  }
}

/** Without a name, it holds the pods that have no node. */
class NodeBox {
  #model;
  #name;
  #card;
  #pods = [];
  #state = element("span", "state");
  #count = element("span", "faint");
  #list = element("div", "pods");
  #switch;
  #box;

  constructor(model, name) {
    this.#model = model;
    this.#name = name;
    this.#switch = new Switch(`node/${name}`, `the node ${name}`);
    const title = name ? element("button", "quiet title", name) : element("span", "title", "No node yet");
    title.addEventListener("click", () => this.#card && model.update({ selected: this.#card }));
    const head = element("div", "head", title, element("span", "spacer"), this.#switch.button);
    const facts = element("div", "facts", this.#state, this.#count);
    this.#box = element("div", name ? "node" : "node unbound", head, facts, this.#list);
    Object.assign(this.#list, { role: "listbox", ariaLabel: name ? `Pods on ${name}` : "Pods without a node" });
    this.#list.addEventListener("click", ({ target }) => {
      this.#select([...this.#list.children].indexOf(target.closest(".pod")));
    });
    this.#list.addEventListener("keydown", (event) => this.#onKey(event));
  }

  show(card, pods, tiles) {
    const power = this.#model.status.nodes[this.#name];
    const isOff = power === "Stopped";
    [this.#card, this.#pods] = [card, pods];
    this.#switch.button.hidden = !card;
    this.#switch.show(!isOff);
    const state = card ? card.status.replace(",SchedulingDisabled", ", cordoned") : this.#name && "No such node";
    setText(this.#state, isOff && this.#model.isLive ? `${state}, stopped` : state);
    this.#state.className = `state ${card?.tone ?? "bad"}`;
    this.#box.classList.toggle("lost", card?.tone === "bad");
    this.#box.classList.toggle("vacant", !pods.length);
    setText(this.#count, counted(pods.length, "pod"));
    this.#list.tabIndex = pods.length ? 0 : -1;
    arrange(this.#list, tiles);
    return this.#box;
  }

  #select(index) {
    const pod = this.#pods[index];
    if (!pod) return;
    this.#list.setAttribute("aria-activedescendant", `pod-${pod.id}`);
    this.#list.children[index].scrollIntoView({ block: "nearest" });
    this.#model.update({ selected: pod });
  }

  #onKey(event) {
    const index = this.#pods.findIndex((pod) => pod.id === this.#model.selected?.id);
    const [back, on] = [Math.max(index - 1, 0), index + 1];
    const moves = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: this.#pods.length - 1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.#select(moves[event.key]);
  }
}

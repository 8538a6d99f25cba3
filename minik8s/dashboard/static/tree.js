// Who owns whom. Only the rows in sight exist as elements.

import { arrange, byId, element, nameElement } from "./dom.js";
import { byName } from "./model.js";

const ROW_HEIGHT = 28;
const OPEN_UP_TO = 40;
const SHORT = {
  Deployment: "deploy", StatefulSet: "sts", DaemonSet: "ds", CronJob: "cj", Job: "job", ReplicaSet: "rs",
  ReplicationController: "rc", Pod: "pod", Service: "svc", EndpointSlice: "slice", Ingress: "ing",
  NetworkPolicy: "netpol", HorizontalPodAutoscaler: "hpa", PodDisruptionBudget: "pdb", PersistentVolumeClaim: "pvc",
  PersistentVolume: "pv", ConfigMap: "cm", Secret: "secret",
};
const RANK = new Map(Object.keys(SHORT).map((kind, index) => [kind, index]));
const byKindAndName = (a, b) => (RANK.get(a.kind) ?? -1) - (RANK.get(b.kind) ?? -1) || byName(a, b);

export class Tree {
  #model;
  #box = byId("tree");
  #sheet = element("div", "sheet");
  #rows = [];
  #lines = new Map();
  #scrolled = 0; // asking the element in the middle of a frame would lay the page out twice
  #isOpen = new Map();
  #current = null;

  constructor(model) {
    this.#model = model;
    this.#box.append(this.#sheet);
    this.#box.addEventListener("scroll", () => {
      this.#scrolled = this.#box.scrollTop;
      this.#draw();
    });
    this.#box.addEventListener("keydown", (event) => this.#onKey(event));
    // Not on click: in a busy cluster the row may be drawn anew before the button comes up.
    this.#sheet.addEventListener("pointerdown", ({ target }) => {
      const row = this.#rows[target.closest(".row")?.index];
      if (row && (target.matches(".twist") || !row.card.resource)) this.#open(row, !row.isOpen);
      else if (row) this.#choose(row);
    });
  }

  render() {
    const { cards, search } = this.#model;
    const children = new Map();
    for (const card of cards.values()) {
      if (card.resource === "nodes" || card.resource === "namespaces" || card.name === "kube-root-ca.crt") continue;
      if (!this.#model.inScope(card.namespace)) continue;
      const isOwned = cards.has(card.owner) && cards.get(card.owner).resource !== "nodes";
      const parent = isOwned && !this.#model.descends(card.owner, card.id) ? card.owner : `/${card.namespace}`;
      children.get(parent)?.push(card) ?? children.set(parent, [card]);
    }
    const rowsOf = (card, depth, isFound) => {
      const below = children.get(card.id) ?? [];
      const isOpen = this.#isOpen.get(card.id) ?? (depth === 0 || search !== "" || below.length <= OPEN_UP_TO);
      const matches = isFound || card.name.includes(search);
      const rest = isOpen || !matches ? below.sort(byKindAndName).flatMap((it) => rowsOf(it, depth + 1, matches)) : [];
      const row = { card, depth, isOpen, size: below.length, hasPods: below[0]?.kind === "Pod" };
      return matches || rest.length ? [row, ...(isOpen ? rest : [])] : [];
    };
    const tops = [...children.keys()].filter((id) => id.startsWith("/")).sort();
    if (tops[0] === "/") tops.push(tops.shift());
    this.#rows = tops.flatMap((id) => rowsOf({ id, name: id.slice(1) || "cluster-wide" }, 0, false));
    this.#draw();
  }

  #draw() {
    const first = Math.max(Math.floor(this.#scrolled / ROW_HEIGHT) - 4, 0);
    const inSight = this.#rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 8);
    this.#sheet.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    const drawn = this.#lines;
    this.#lines = new Map();
    inSight.forEach((row, offset) => {
      const look = JSON.stringify([row, row.card.id === this.#current, row.card.id === this.#model.selected?.id]);
      const line = drawn.get(look) ?? this.#line(row);
      this.#lines.set(look, Object.assign(line, { index: first + offset }));
    });
    arrange(this.#sheet, [...this.#lines.values()]);
    if (!this.#rows.length) this.#sheet.append(element("p", "empty", "No objects here."));
    this.#box.setAttribute("aria-activedescendant", this.#current ? `row-${this.#current}` : "");
  }

  #line({ card, depth, isOpen, size, hasPods }) {
    const line = element("div", card.resource ? "row" : "row top", element("span", "twist"));
    if (card.resource) line.append(element("span", "kind", RANK.has(card.kind) ? SHORT[card.kind] : card.kind));
    line.append(nameElement(card.name));
    if (hasPods && card.resource) line.append(element("span", `swatch ${this.#model.hueOf(card.id)}`));
    if (card.status) line.append(element("span", `state ${card.tone}`, card.status));
    line.style.paddingLeft = `${4 + depth * 12}px`;
    line.classList.toggle("current", card.id === this.#current);
    const ariaSelected = String(card.id === this.#model.selected?.id);
    const aria = { role: "treeitem", ariaLevel: depth + 1, ariaExpanded: size ? String(isOpen) : null, ariaSelected };
    return Object.assign(line, aria, { id: `row-${card.id}`, title: card.name });
  }

  #open(row, isOpen) {
    this.#isOpen.set(row.card.id, isOpen);
    this.render();
  }

  #choose(row) {
    const top = this.#rows.indexOf(row) * ROW_HEIGHT;
    this.#box.scrollTop = Math.min(Math.max(this.#box.scrollTop, top + ROW_HEIGHT - this.#box.clientHeight), top);
    this.#current = row.card.id;
    this.#model.update({ selected: row.card.resource ? row.card : null });
  }

  #onKey(event) {
    const index = this.#rows.findIndex((row) => row.card.id === this.#current);
    const row = this.#rows[index];
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    const parent = this.#rows.findLastIndex((other, at) => at < index && other.depth < row.depth);
    const moves = {
      ArrowDown: index + 1, ArrowUp: index - 1, PageDown: index + page, PageUp: index - page, Home: 0, End: Infinity,
      ArrowRight: index + (row?.size ? 1 : 0), ArrowLeft: parent < 0 ? index : parent, Enter: index,
    };
    if (!(event.key in moves) || !this.#rows.length) return;
    event.preventDefault();
    if (row?.size && event.key === (row.isOpen ? "ArrowLeft" : "ArrowRight")) this.#open(row, !row.isOpen);
    else this.#choose(this.#rows[Math.min(Math.max(moves[event.key], 0), this.#rows.length - 1)]);
  }
}

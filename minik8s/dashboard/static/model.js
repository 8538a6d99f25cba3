// The cluster at one point of its history, and what the user has chosen to see of it.

const LONGEST_LOG = 40_000;
const HUES = 6;
export const ALL = "*";
export const OWN = "";

export class Model {
  /** By UID, the objects as they were once the first `position` steps of the log had happened. */
  cards = new Map();
  log = [];
  position = 0;
  isLive = true;
  beginsAtCut = false;
  selected = null;
  namespace = OWN;
  search = "";
  onlySelected = false;
  status = { components: {}, nodes: {} };

  #owners = new Map(); // of deleted objects too
  #hues = new Map();
  #lastHues = new Map(); // so that successive ReplicaSets of a Deployment never share one
  #snapshotRevision = 0;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  update(fields = {}) {
    Object.assign(this, fields);
    this.#onChange();
  }

  reset({ cards, revision, since }) {
    this.#snapshotRevision = revision;
    this.#owners = new Map(cards.map((card) => [card.id, card.owner]));
    const byId = new Map(cards.map((card) => [card.id, card]));
    this.update({ cards: byId, log: [], position: 0, isLive: true, beginsAtCut: since > 0 });
  }

  append(steps) {
    if (!steps.length) return;
    for (const step of steps) {
      const owner = step.after?.owner ?? step.before?.owner;
      if (owner) this.#owners.set(step.id, owner);
      // The snapshot already holds what came before it.
      if (step.revision <= this.#snapshotRevision) {
        this.#play(this.log.length);
        this.position++;
      }
      this.log.push(step);
    }
    if (this.isLive) this.#play(this.log.length);
    if (this.log.length > LONGEST_LOG) this.#forget(LONGEST_LOG / 4);
    this.update();
  }

  /** Shows the cluster just after a step, with the bookkeeping that followed it. */
  seek(index) {
    let position = index + 1;
    while (position < this.log.length && !this.log[position].words) position++;
    this.#play(position);
    this.update({ isLive: false });
  }

  goLive() {
    this.#play(this.log.length);
    this.update({ isLive: true });
  }

  /** The revision on show, or 0 for the present. */
  get revision() {
    return this.isLive ? 0 : (this.log[this.position - 1]?.revision ?? 0);
  }

  inScope(namespace) {
    if (this.namespace === OWN) return !namespace.startsWith("kube-");
    return this.namespace === ALL || !namespace || namespace === this.namespace;
  }

  ownerOf(id) {
    return this.#owners.get(id);
  }

  descends(id, ancestor) {
    for (let depth = 0; id && depth < 16; depth++, id = this.#owners.get(id)) if (id === ancestor) return true;
    return false;
  }

  /** Pods of one owner share a colour, so an update shows as one colour giving way to another. */
  hueOf(owner) {
    if (!owner) return "ownerless";
    if (!this.#hues.has(owner)) {
      const family = this.#owners.get(owner) ?? owner;
      const next = this.#hues.size % HUES;
      const hue = next === this.#lastHues.get(family) ? (next + 1) % HUES : next;
      this.#hues.set(owner, hue);
      this.#lastHues.set(family, hue);
    }
    return `hue${this.#hues.get(owner)}`;
  }

  #play(position) {
    const put = (id, card) => (card ? this.cards.set(id, card) : this.cards.delete(id));
    while (this.position < position) {
      const step = this.log[this.position++];
      if (step.before || step.after) put(step.id, step.after);
    }
    while (this.position > position) {
      const step = this.log[--this.position];
      if (step.before || step.after) put(step.id, step.before);
    }
  }

  #forget(count) {
    this.#play(Math.max(this.position, count));
    for (const step of this.log.splice(0, count)) if (step.before && !step.after) this.#owners.delete(step.id);
    this.position -= count;
    this.beginsAtCut = true;
  }
}

export const byName = (a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0);

// Moves through history: the scrubber, the replay, and the last few changes in words.

import { byId, counted, element, preciseClock, setText } from "./dom.js";
import { Lanes } from "./lanes.js";

const STORY_LINES = 9;
const REPLAY_STEP = 350;

export class Timeline {
  #model;
  #lanes = new Lanes(byId("lanes"));
  /** The places in the log of the steps that are on show. */
  #marks = [];
  #replay = null;

  constructor(model) {
    this.#model = model;
    byId("scrubber").addEventListener("input", ({ target }) => this.#scrub(target.valueAsNumber));
    byId("play").addEventListener("click", () => this.toggleReplay());
    byId("live").addEventListener("click", () => this.goLive());
    byId("only-selected").addEventListener("change", ({ target }) => {
      model.update({ onlySelected: target.checked });
      this.#findMarks(); // a key may be pressed before the next frame
    });
    for (const type of ["pointerdown", "pointermove"]) {
      byId("lanes").addEventListener(type, (event) => event.buttons && this.#scrub(this.#lanes.markAt(event.offsetX)));
    }
    byId("story").addEventListener("pointerdown", ({ target }) => {
      const step = model.log[target.closest("li")?.dataset.index];
      if (step) model.update({ selected: step.after ?? step.before ?? model.cards.get(step.id) ?? null });
    });
  }

  get #current() {
    return this.#marks.findLastIndex((index) => index < this.#model.position);
  }

  render() {
    const model = this.#model;
    this.#findMarks();
    const steps = this.#marks.map((index) => model.log[index]);
    const current = this.#current;
    this.#lanes.draw(steps, current, (id) => model.ownerOf(id));
    const ariaValueText = steps[current] ? `${steps[current].name} ${steps[current].words}` : "No changes";
    Object.assign(byId("scrubber"), { max: Math.max(steps.length - 1, 0), value: current, ariaValueText });
    setText(byId("moment"), model.isLive ? counted(steps.length, "change") : `${current + 1} of ${steps.length}`);
    setText(byId("play"), this.#replay ? "Pause" : "Replay");
    byId("live").ariaPressed = String(model.isLive);
    const lines = this.#marks.slice(Math.max(current + 1 - STORY_LINES, 0), current + 1).map((at) => this.#line(at));
    if (model.beginsAtCut && lines.length < STORY_LINES) lines.unshift(element("li", "faint", "Earlier history is cut."));
    byId("story").replaceChildren(...lines);
  }

  step(by) {
    this.#scrub(this.#current + by);
  }

  goLive() {
    this.#stop();
    this.#model.goLive();
  }

  /** From the present, a replay begins at the last thing that the user did. */
  toggleReplay() {
    if (this.#replay) return this.step(0);
    const lastRequest = this.#marks.findLastIndex((index) => this.#model.log[index].component === "user");
    if (this.#model.isLive) this.#seek(lastRequest);
    const advance = () => (this.#current + 1 < this.#marks.length ? this.#seek(this.#current + 1) : this.goLive());
    this.#replay = setInterval(advance, REPLAY_STEP);
    this.#model.update();
  }

  #findMarks() {
    const model = this.#model;
    const root = model.onlySelected && model.selected?.id;
    this.#marks = [];
    model.log.forEach((step, index) => {
      if (step.words && (root ? model.descends(step.id, root) : this.#isInScope(step))) this.#marks.push(index);
    });
  }

  #isInScope({ namespace, before, after }) {
    const card = after ?? before;
    if (card?.name === "kube-root-ca.crt") return false;
    return this.#model.inScope(card?.resource === "namespaces" ? card.name : namespace);
  }

  #scrub(mark) {
    this.#stop();
    this.#seek(mark);
  }

  #seek(mark) {
    if (this.#marks.length) this.#model.seek(this.#marks[Math.min(Math.max(mark, 0), this.#marks.length - 1)]);
  }

  #stop() {
    clearInterval(this.#replay);
    this.#replay = null;
  }

  #line(index) {
    const { time, component, name, words } = this.#model.log[index];
    const parts = [element("time", "", preciseClock(time)), element("b", component, name), element("span", "", words)];
    const line = element("li", "", ...parts);
    line.dataset.index = index;
    line.title = words;
    return line;
  }
}

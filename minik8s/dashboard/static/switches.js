// A switch that stops and starts a component or a node.

import { element } from "./dom.js";
import { ask } from "./server.js";

export class Switch {
  constructor(target, label, text = "") {
    this.button = element("button", "switch", element("span", "track"), text);
    Object.assign(this.button, { role: "switch", ariaLabel: label, title: `Stop or start ${label}` });
    this.button.addEventListener("click", () => this.#flip(target));
  }

  show(isOn) {
    if (!this.button.ariaBusy) this.button.ariaChecked = String(isOn);
  }

  async #flip(target) {
    if (this.button.ariaBusy) return;
    const running = this.button.ariaChecked !== "true";
    Object.assign(this.button, { ariaBusy: "true", ariaChecked: String(running) });
    const error = await ask("switch", {}, { target, running }).then(() => null, (refusal) => refusal);
    const done = () => (this.button.ariaBusy = null);
    document.dispatchEvent(new CustomEvent("switched", { detail: { error, done } }));
  }
}

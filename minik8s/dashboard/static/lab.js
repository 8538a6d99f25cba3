// The current lab's task and checks.

import { byId, element } from "./dom.js";

let shown = "null";

export function renderLab(lab = null) {
  if (JSON.stringify(lab) === shown) return;
  shown = JSON.stringify(lab);
  byId("lab").hidden = !lab;
  if (!lab) return;
  const heading = element("div", "heading", element("span", "kind", "Lab"), element("h2", "", lab.title));
  const body = element("div", "scroll", element("p", "task", lab.task), ...lab.checks.map(checkView));
  byId("lab").replaceChildren(heading, Object.assign(body, { tabIndex: 0 }));
}

function checkView({ description, passed, saw }) {
  const [tone, verdict] = passed === null ? ["done", "Not checked"] : passed ? ["good", "Passed"] : ["bad", "Failed"];
  const head = element("div", "facts", element("span", "", description), element("span", `state ${tone}`, verdict));
  return element("div", "event", head, element("p", "faint", saw));
}

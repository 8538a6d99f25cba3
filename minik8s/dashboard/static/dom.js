// Builds elements. Whatever comes from the cluster enters the page here, and only ever as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Generated names differ at the end, so a long one is shortened in the middle. */
export function nameElement(name) {
  const cut = name.length > 12 ? -6 : name.length;
  return element("span", "name", element("span", "", name.slice(0, cut)), name.slice(cut));
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Gives `parent` these children, moving as few as it can, so that focus and animations survive. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

export function setOptions(select, options, value) {
  const signature = JSON.stringify(options);
  if (select.dataset.signature !== signature) {
    select.dataset.signature = signature;
    select.replaceChildren(...options.map(([itsValue, label]) => new Option(label, itsValue)));
  }
  select.value = value;
}

export const clock = (seconds) => new Date(seconds * 1000).toTimeString().slice(0, 8);
export const preciseClock = (seconds) => `${clock(seconds)}.${String(Math.floor((seconds % 1) * 1000)).padStart(3, "0")}`;
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

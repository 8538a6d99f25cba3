// Draws the timeline. Changes come in bursts of milliseconds, so marks are evenly spaced and pauses are labelled.

import { clock } from "./dom.js";

const LABELS = 128;
const AXIS = 20;
const PAUSE = 1.5;
const MOST_CONTROLLERS = 4;
const [NARROWEST, WIDEST] = [9, 30];
const COMPONENTS = ["user", "apiserver", "controller-manager", "scheduler", "kubelet"];
const OTHERS = "other controllers";

export class Lanes {
  #canvas;
  #first = 0;
  #settled = -1;
  #spacing = WIDEST;

  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** The number of the mark nearest to a point. */
  markAt(x) {
    return (this.#settled = this.#first + Math.round((x - LABELS) / this.#spacing - 1));
  }

  /** `marks` are steps, of which the one numbered `current` is the last that has happened. */
  draw(marks, current, ownerOf) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!width) return;
    const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (this.#canvas.width !== pixels.width || this.#canvas.height !== pixels.height) Object.assign(this.#canvas, pixels);
    const style = getComputedStyle(this.#canvas);
    const colour = (name) => style.getPropertyValue("--" + name);
    const pen = this.#canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11.5px ${style.fontFamily}`, textBaseline: "middle" });

    const shown = this.#window(marks, current, width - LABELS - 12);
    const { lanes, laneOf } = lanesFor(shown);
    const laneHeight = (height - AXIS) / lanes.length;
    const points = shown.map((step, index) => ({
      step,
      x: LABELS + (index + 1) * this.#spacing,
      y: (laneOf(step) + 0.5) * laneHeight,
      isPast: this.#first + index <= current,
    }));
    lanes.forEach(({ label, component }, index) => {
      pen.fillStyle = colour("sunken");
      if (index % 2 === 0) pen.fillRect(0, index * laneHeight, width, laneHeight);
      pen.fillStyle = colour(component);
      pen.fillText(label, 14, (index + 0.5) * laneHeight, LABELS - 16);
    });
    drawPauses(pen, points, this.#spacing, { width, height }, colour);
    drawThreads(pen, points, ownerOf, colour);
    const cursor = points[current - this.#first];
    pen.fillStyle = colour("accent");
    if (cursor) pen.fillRect(cursor.x - 0.75, 0, 1.5, height - AXIS);
    for (const point of points) drawMark(pen, point, point === cursor ? 6 : Math.min(this.#spacing * 0.42, 4.5), colour);
  }

  /** It keeps some marks in sight on both sides of the current one, but stays still under the pointer. */
  #window(marks, current, room) {
    this.#spacing = Math.min(Math.max(room / (marks.length + 1), NARROWEST), WIDEST);
    const size = Math.max(Math.round(room / this.#spacing) - 1, 1);
    const margin = current === this.#settled ? 0 : size >> 2;
    this.#first = Math.min(Math.max(this.#first, current + margin - size + 1), current - margin);
    this.#first = Math.max(Math.min(this.#first, marks.length - size), 0);
    return marks.slice(this.#first, this.#first + size);
  }
}

/** A lane for each component, and within the controller manager for each of the busiest controllers. */
function lanesFor(steps) {
  const counts = new Map();
  for (const { component, name } of steps) {
    if (component === "controller-manager") counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const busiest = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  const controllers = busiest.slice(0, MOST_CONTROLLERS).sort();
  controllers.sort((a, b) => a.startsWith("endpoint") - b.startsWith("endpoint")); // they act after the workloads' own
  if (busiest.length > MOST_CONTROLLERS) controllers.push(OTHERS);
  const lanes = COMPONENTS.flatMap((component) => {
    if (component === "controller-manager" && controllers.length) {
      return controllers.map((name) => ({ component, name, label: name.replace(/-controller$/, " ctrl") }));
    }
    const isIdle = component === "apiserver" && !steps.some((step) => step.component === component);
    return isIdle ? [] : [{ component, label: component === "user" ? "you" : component }];
  });
  const laneOf = (step) =>
    lanes.findIndex((lane) => lane.component === step.component && [undefined, step.name, OTHERS].includes(lane.name));
  return { lanes, laneOf };
}

function drawPauses(pen, points, spacing, { width, height }, colour) {
  let labelled = -Infinity;
  points.forEach(({ step, x }, index) => {
    if (index && step.time - points[index - 1].step.time < PAUSE) return;
    pen.fillStyle = colour("line");
    pen.fillRect(x - spacing / 2, 0, 1, height - 4);
    if (x - labelled < 64 || x > width - 56) return;
    pen.fillStyle = colour("faint");
    pen.fillText(clock(step.time), x - spacing / 2 + 5, height - AXIS / 2);
    labelled = x;
  });
}

/** Joins each change to the last one to the same object or, for its first, to its owner. */
function drawThreads(pen, points, ownerOf, colour) {
  const latest = new Map();
  for (const point of points) {
    const from = latest.get(point.step.id) ?? latest.get(ownerOf(point.step.id));
    latest.set(point.step.id, point);
    if (!from || from.y === point.y || point.x - from.x > 260) continue;
    const middle = (from.x + point.x) / 2;
    Object.assign(pen, { strokeStyle: colour(point.step.component), globalAlpha: point.isPast ? 0.4 : 0.12 });
    pen.beginPath();
    pen.moveTo(from.x, from.y);
    pen.bezierCurveTo(middle, from.y, middle, point.y, point.x, point.y);
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

/** A square for a creation, a disc for an update, a ring for a removal. */
function drawMark(pen, { step, x, y, isPast }, radius, colour) {
  const isTrouble = (!step.before && !step.after) || step.after?.tone === "bad";
  const own = colour(isTrouble ? "bad" : step.component);
  const fillStyle = step.before && !step.after ? colour("panel") : own;
  Object.assign(pen, { strokeStyle: own, fillStyle, lineWidth: 1.5, globalAlpha: isPast ? 1 : 0.28 });
  const reach = radius - 0.75;
  pen.beginPath();
  pen.roundRect(x - reach, y - reach, 2 * reach, 2 * reach, step.after && !step.before ? 1 : reach);
  pen.fill();
  pen.stroke();
}

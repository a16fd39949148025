// The chart's state, and how the pointer, the keyboard and its buttons change it.

import { part } from "./data.js";
import { drawScene } from "./draw.js";
import { clamp } from "./scale.js";
import { Ruler, Scene } from "./scene.js";
import { commitTarget, showTooltip, stepTarget, targetAt } from "./tooltip.js";

/** @import { Data, Metric } from "./data.js" */
/** @import { Interval } from "./scale.js" */
/** @import { Target } from "./tooltip.js" */

const LEAST_DRAG = 8;

export class Chart {
  /**
   * @param {Data} data
   * @param {Metric} metric
   * @param {(number: number) => void} openStep
   */
  constructor(data, metric, openStep) {
    this.data = data;
    this.metric = metric;
    this.openStep = openStep;
    this.element = part("chart");
    this.ruler = new Ruler(data, false);
    /** @type {Interval} */
    this.view = this.ruler.whole;
    /** The point that the arrow keys have reached. */
    this.cursor = -1;
    /** @type {Target | null} */
    this.target = null;
    /** @type {number | null} */
    this.dragStart = null;
    this.scene = this.draw();
    this.listenToButtons();
    this.listenToPointer();
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.element.addEventListener("blur", () => this.point(null));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {Metric} metric */
  show(metric) {
    this.metric = metric;
    this.draw();
  }

  draw() {
    const { data, metric, ruler, view } = this;
    const scene = new Scene(data, metric, ruler, view, this.element.getBoundingClientRect());
    this.scene = scene;
    part("canvas").replaceChildren(...drawScene(scene));
    const notes = [metric.unit, `${metric.better} is better`, metric.logarithmic && "log scale"];
    part("chart-title").textContent = `${metric.name} (${notes.filter(Boolean).join(", ")})`;
    part("key-broken").hidden = metric.broken.length === 0;
    part("key-undecided").hidden = metric.undecided.length === 0;
    this.point(null);
    return scene;
  }

  /** @param {Target | null} target */
  point(target) {
    this.target = target;
    showTooltip(target);
  }

  open() {
    const riser = this.target?.riser;
    if (riser) {
      this.cursor = this.data.points.findIndex((point) => point[0] >= riser.to);
      this.openStep(riser.number);
    }
  }

  /**
   * @param {number} middle On the ruler.
   * @param {number} wanted The span to show around it.
   */
  look(middle, wanted) {
    const [first, last] = this.ruler.whole;
    const span = clamp(wanted, this.ruler.leastSpan, last - first);
    const from = clamp(middle - span / 2, first, last - span);
    /** @type {Interval} */
    const zoomed = [from, from + span];
    this.view = span < last - first ? zoomed : this.ruler.whole;
    this.draw();
  }

  /**
   * @param {number} factor Above 1 zooms in.
   * @param {number} anchor The pixel that stays where it is.
   */
  zoom(factor, anchor) {
    const [from, to] = this.view;
    const middle = (from + to) / 2;
    const fixed = this.scene.coordinateOf(anchor);
    this.look(fixed + (middle - fixed) / factor, (to - from) / factor);
  }

  /**
   * Around the commit that the keys have reached, or the step that was last opened here.
   * @param {number} factor Above 1 zooms in.
   */
  zoomOnFocus(factor) {
    const [from, to] = this.view;
    const position = this.data.points[this.cursor]?.[0];
    const focused = position !== undefined && this.scene.shows(position);
    this.look(focused ? this.ruler.at(position) : (from + to) / 2, (to - from) / factor);
  }

  /** @param {number} share Of the width. */
  pan(share) {
    const [from, to] = this.view;
    this.look((from + to) / 2 + share * (to - from), to - from);
  }

  /** @param {number} index Into the points. */
  moveCursor(index) {
    const { points } = this.data;
    if (points.length === 0) {
      return;
    }
    this.cursor = clamp(index, 0, points.length - 1);
    const position = points[this.cursor][0];
    if (!this.scene.shows(position)) {
      this.look(this.ruler.at(position), this.view[1] - this.view[0]);
    }
    this.point(commitTarget(this.data, this.scene, this.cursor));
  }

  /** @param {number} direction 1 for the next step along the axis, -1 for the previous. */
  moveToStep(direction) {
    const here = this.target?.riser?.at ?? this.data.points[this.cursor]?.[0] ?? -1;
    const [riser] = this.metric.risers
      .filter((each) => direction * (each.at - here) > 0)
      .sort((one, other) => direction * (one.at - other.at));
    if (riser) {
      this.moveCursor(this.data.points.findIndex((point) => point[0] >= riser.to));
      this.point(stepTarget(this.scene, riser, this.scene.inside(this.scene.y(riser.after))));
    }
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @param {number} factor */
    const zoomOnCursor = (factor) => {
      const shown = this.target !== null && this.cursor >= 0;
      this.zoomOnFocus(factor);
      if (shown) {
        this.moveCursor(this.cursor);
      }
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => (event.shiftKey ? this.pan(-0.25) : this.moveCursor(this.cursor - 1)),
      ArrowRight: () => (event.shiftKey ? this.pan(0.25) : this.moveCursor(this.cursor + 1)),
      ArrowUp: () => this.moveToStep(-1),
      ArrowDown: () => this.moveToStep(1),
      Home: () => this.moveCursor(0),
      End: () => this.moveCursor(Infinity),
      Enter: () => this.open(),
      Escape: () => this.point(null),
      "+": () => zoomOnCursor(2),
      "=": () => zoomOnCursor(2),
      "-": () => zoomOnCursor(0.5),
      0: () => this.look(0, Infinity),
    };
    const action = actions[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }

  listenToButtons() {
    part("zoom-in").addEventListener("click", () => this.zoomOnFocus(2));
    part("zoom-out").addEventListener("click", () => this.zoomOnFocus(0.5));
    part("zoom-reset").addEventListener("click", () => this.look(0, Infinity));
    part("axes").hidden = !this.ruler.canDate;
    for (const dated of [false, true]) {
      part(dated ? "by-dates" : "by-commits").addEventListener("click", () => {
        part("by-dates").setAttribute("aria-pressed", `${dated}`);
        part("by-commits").setAttribute("aria-pressed", `${!dated}`);
        this.ruler = new Ruler(this.data, dated);
        this.look(0, Infinity);
      });
    }
  }

  /**
   * @param {MouseEvent} event
   * @returns {[x: number, y: number]}
   */
  placeOf(event) {
    const box = this.element.getBoundingClientRect();
    return [clamp(event.clientX - box.left, 0, box.width), event.clientY - box.top];
  }

  /** @param {PointerEvent} event */
  move(event) {
    const [x, y] = this.placeOf(event);
    const start = this.dragStart ?? x;
    const dragging = Math.abs(x - start) >= LEAST_DRAG;
    const selection = part("selection");
    selection.hidden = !dragging;
    selection.style.left = `${Math.min(x, start)}px`;
    selection.style.width = `${Math.abs(x - start)}px`;
    this.point(dragging ? null : targetAt(this.data, this.scene, x, y));
  }

  /** @param {PointerEvent} event */
  release(event) {
    const [start, [x]] = [this.dragStart, this.placeOf(event)];
    this.dragStart = null;
    part("selection").hidden = true;
    if (start === null || event.type === "pointercancel") {
      return;
    }
    if (Math.abs(x - start) < LEAST_DRAG) {
      this.open();
      return;
    }
    const [one, other] = [this.scene.coordinateOf(start), this.scene.coordinateOf(x)];
    this.look((one + other) / 2, Math.abs(other - one));
  }

  /** @param {WheelEvent} event */
  roll(event) {
    // The plain wheel is left to scroll the page. A pinch on a touchpad comes with ctrlKey.
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.placeOf(event)[0]);
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      event.preventDefault();
      this.pan(event.deltaX / this.element.clientWidth);
    }
  }

  listenToPointer() {
    const { element } = this;
    element.addEventListener("pointerdown", (event) => {
      if (event.button === 0) {
        [this.dragStart] = this.placeOf(event);
        element.setPointerCapture(event.pointerId);
        this.move(event);
      }
    });
    element.addEventListener("pointermove", (event) => this.move(event));
    element.addEventListener("pointerup", (event) => this.release(event));
    element.addEventListener("pointercancel", (event) => this.release(event));
    element.addEventListener("mouseleave", () => this.point(null));
    element.addEventListener("dblclick", () => this.look(0, Infinity));
    element.addEventListener("wheel", (event) => this.roll(event), { passive: false });
  }
}

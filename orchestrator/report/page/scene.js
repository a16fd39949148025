// Where everything in the chart goes, in pixels, for one metric, zoom and size.

import { clamp, dateTicks, interpolate, logarithmicTicks, roundTicks } from "./scale.js";

/** @import { Data, Metric, Riser } from "./data.js" */
/** @import { Interval } from "./scale.js" */

/** @typedef {{x: number, y: number, run: number, value: number}} Dot */
/** @typedef {{riser: Riser, text: string, x: number, left: number, width: number}} Label */

const INSET = 10;
const LABEL_GAP = 4;
const LEAST_LABEL = 26;

/** The horizontal axis: a coordinate for each position. */
export class Ruler {
  /**
   * @param {Data} data
   * @param {boolean} dated
   */
  constructor(data, dated) {
    // Commit dates can run backwards, and an axis must not.
    let latest = -Infinity;
    /** @type {[number, number][]} */
    const dates = data.points
      .filter((point) => point[2] !== 0)
      .map((point) => [point[0], (latest = Math.max(latest, point[2]))]);
    this.canDate = !data.diverged && dates.length > 1 && latest > dates[0][1];
    this.dates = dated && this.canDate ? dates : null;
    this.whole = /** @type {Interval} */ ([this.at(0), this.at(data.last)]);
    this.leastSpan = Math.min(this.dates ? 600 : 2, this.whole[1] - this.whole[0]);
  }

  /** @param {number} position */
  at(position) {
    return this.dates ? interpolate(this.dates, position) : position;
  }

  /**
   * @param {Interval} view
   * @param {number} width
   */
  ticks(view, width) {
    return this.dates ? dateTicks(view, width / 85) : roundTicks(view, width / 100, 1);
  }
}

export class Scene {
  /**
   * @param {Data} data
   * @param {Metric} metric
   * @param {Ruler} ruler
   * @param {Interval} view
   * @param {{width: number, height: number}} size
   */
  constructor(data, metric, ruler, view, { width, height }) {
    this.metric = metric;
    this.ruler = ruler;
    this.view = view;
    const runs = data.runs.flatMap(([point], run) => {
      const [position, value] = [data.points[point][0], metric.values[run] ?? null];
      return value !== null && this.shows(position) ? [{ position, run, value }] : [];
    });
    this.range = this.valueRange(runs.map((run) => run.value));
    this.valueTicks = metric.logarithmic ? logarithmicTicks(this.range) : roundTicks(this.range, 5);
    this.left = 12 + 7 * Math.max(2, ...this.valueTicks.map((tick) => tick[1].length));
    this.right = Math.max(width - 4, this.left + 4 * INSET);
    this.top = 44;
    this.bottom = height - 28;
    /** @type {Dot[]} */
    this.dots = runs.map(({ position, run, value }) => ({
      x: this.x(position),
      y: this.y(value),
      run,
      value,
    }));
    this.labels = this.placeLabels();
  }

  /** @param {number} position */
  shows(position) {
    const at = this.ruler.at(position);
    return at >= this.view[0] && at <= this.view[1];
  }

  /** @param {number} coordinate On the ruler. */
  pixelOf(coordinate) {
    const fraction = (coordinate - this.view[0]) / (this.view[1] - this.view[0]);
    return this.left + INSET + fraction * (this.right - this.left - 2 * INSET);
  }

  /** @param {number} pixel */
  coordinateOf(pixel) {
    const fraction = (pixel - this.left - INSET) / (this.right - this.left - 2 * INSET);
    return this.view[0] + fraction * (this.view[1] - this.view[0]);
  }

  /** @param {number} position */
  x(position) {
    return this.pixelOf(this.ruler.at(position));
  }

  /** @param {number} value */
  y(value) {
    const [low, high] = this.range;
    const fraction = this.metric.logarithmic
      ? Math.log(Math.max(value, Number.MIN_VALUE) / low) / Math.log(high / low)
      : (value - low) / (high - low);
    return this.bottom - INSET - fraction * (this.bottom - this.top - 2 * INSET);
  }

  /**
   * Like y(), but outliers sit at the edge.
   * @param {number} y
   */
  inside(y) {
    return clamp(y, this.top + 3, this.bottom - 3);
  }

  /**
   * Follows the zoom, but never so far that noise would look like a step.
   * @param {number[]} values
   * @returns {Interval}
   */
  valueRange(values) {
    const { low, high, line, logarithmic } = this.metric;
    const levels = line.filter((spot) => this.shows(spot[0])).map((spot) => spot[1]);
    const shown = [...values, ...levels].filter((value) => value >= low && value <= high);
    const whole = this.view.every((end, i) => end === this.ruler.whole[i]);
    if (whole || shown.length === 0) {
      return [low, high];
    }
    const from = shown.reduce((one, other) => Math.min(one, other));
    const to = shown.reduce((one, other) => Math.max(one, other));
    const middle = (from + to) / 2;
    const half = logarithmic ? middle / 20 : (high - low) / 8;
    return [Math.min(from, middle - half), Math.max(to, middle + half)];
  }

  /** @param {Riser} riser */
  riserX(riser) {
    return this.x(riser.at);
  }

  /**
   * One row of labels, pushed apart where they would touch. Where the row is short of room, the
   * smallest steps keep only their numbers.
   * @returns {Label[]}
   */
  placeLabels() {
    const risers = this.metric.risers.filter((riser) => this.shows(riser.at));
    let room = this.right;
    const labels = risers.flatMap((riser, i) => {
      const text = `${riser.number}: ${riser.size}`;
      const label = { riser, text, x: this.riserX(riser), left: 0, width: 7.4 * text.length + 10 };
      if (label.width + (risers.length - i - 1) * (LEAST_LABEL + LABEL_GAP) > room) {
        Object.assign(label, { text: `${riser.number}`, width: LEAST_LABEL });
      }
      room -= label.width + LABEL_GAP;
      return room >= -LABEL_GAP ? [label] : [];
    });
    labels.sort((one, other) => one.x - other.x);
    let edge = 0;
    for (const label of labels) {
      label.left = Math.max(edge, label.x - label.width / 2);
      edge = label.left + label.width + LABEL_GAP;
    }
    edge = this.right;
    for (const label of labels.toReversed()) {
      label.left = Math.min(label.left, edge - label.width);
      edge = label.left - LABEL_GAP;
    }
    return labels;
  }
}

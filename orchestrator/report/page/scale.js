// Numbers, dates, and where an axis has its ticks.

/** @typedef {[from: number, to: number]} Interval */
/** @typedef {[value: number, label: string]} Tick */

const DAY = 86400;
const plainNumbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });

/**
 * @param {number} value
 * @returns {string}
 */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) {
    return Number(value.toPrecision(4)).toExponential();
  }
  if (size >= 1e6) {
    return size >= 1e9 ? `${formatNumber(value / 1e9)}G` : `${formatNumber(value / 1e6)}M`;
  }
  return plainNumbers.format(value || 0);
}

/**
 * @param {number} seconds Since 1970.
 * @returns {string} Such as "2018-04-04 12:59", in UTC.
 */
export function formatTime(seconds) {
  return (new Date(seconds * 1000).toJSON() ?? "").slice(0, 16).replace("T", " ");
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 * @returns {number}
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/**
 * Joins the knots with straight lines, and stays level beyond them.
 * @param {[number, number][]} knots In order; at least one.
 * @param {number} x
 * @returns {number}
 */
export function interpolate(knots, x) {
  let [low, high] = [0, knots.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = knots[middle][0] <= x ? [middle, high] : [low, middle];
  }
  const [[x0, y0], [x1, y1]] = [knots[low], knots[high]];
  return x1 > x0 ? y0 + (y1 - y0) * clamp((x - x0) / (x1 - x0), 0, 1) : y1;
}

/**
 * @param {Interval} interval
 * @param {number} step
 * @returns {number[]}
 */
function multiples([from, to], step) {
  const first = Math.ceil(from / step);
  const length = clamp(Math.floor(to / step) - first + 1, 0, 100);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * @param {Interval} interval
 * @param {number} count About how many.
 * @param {number} least How close they may be.
 * @returns {Tick[]}
 */
export function roundTicks(interval, count, least = 0) {
  const rough = Math.max((interval[1] - interval[0]) / count, least);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const factor = [1, 2, 5].find((each) => rough <= 1.5 * each * decade) ?? 10;
  return multiples(interval, factor * decade).map((value) => [value, formatNumber(value)]);
}

/**
 * @param {Interval} interval Of positive values.
 * @returns {Tick[]}
 */
export function logarithmicTicks([from, to]) {
  if (to < 20 * from) {
    return roundTicks([from, to], 5);
  }
  return roundTicks([Math.log10(from), Math.log10(to)], 5, 1).map(([power]) => [
    10 ** power,
    formatNumber(10 ** power),
  ]);
}

/**
 * @param {Interval} interval In seconds since 1970.
 * @param {number} count At most how many.
 * @returns {Tick[]}
 */
export function dateTicks(interval, count) {
  const rough = (interval[1] - interval[0]) / count;
  const steps = [60, 600, 3600, DAY / 4, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
  const step = steps.find((each) => each >= rough);
  if (step) {
    return multiples(interval, step).map((time) => [
      time,
      step < DAY ? formatTime(time).slice(5) : formatTime(time).slice(0, 10),
    ]);
  }
  const month = (365.25 * DAY) / 12;
  const stride = [1, 2, 3, 6].find((each) => each * month >= rough);
  const months = stride ?? 12 * Math.ceil(rough / month / 12);
  return multiples([interval[0] / month - 1, interval[1] / month + 1], months)
    .map((each) => Date.UTC(1970, each) / 1000)
    .filter((time) => time >= interval[0] && time <= interval[1])
    .map((time) => [time, formatTime(time).slice(0, stride ? 7 : 4)]);
}

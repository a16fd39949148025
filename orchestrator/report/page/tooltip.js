// What lies under the pointer or the keyboard's cursor, and the box that describes it.

import { part } from "./data.js";
import { clamp, formatNumber, formatTime, interpolate } from "./scale.js";

/** @import { Data, Point, Riser } from "./data.js" */
/** @import { Dot, Scene } from "./scene.js" */

/**
 * @typedef {object} Target
 * @property {number} x
 * @property {number} y
 * @property {string[]} lines
 * @property {Riser} [riser] The step that a click opens.
 * @property {boolean} [ringed] Whether the cursor marks it.
 */

const REACH = 18;

/** @param {Point} point */
function describeCommit([, hash, committedAt, subject]) {
  return [subject, committedAt ? `${hash} · ${formatTime(committedAt)} UTC` : hash];
}

/**
 * @param {Scene} scene
 * @param {number} position Of a commit.
 */
function riserAt(scene, position) {
  return scene.metric.risers.find((riser) => riser.to === position);
}

/**
 * @param {Scene} scene
 * @param {Riser} riser
 * @param {number} y
 * @returns {Target}
 */
export function stepTarget(scene, riser, y) {
  const lines = [`Step ${riser.number}: ${riser.size}, ${riser.tone}`, riser.title];
  if (riser.where) {
    lines.push(riser.where);
  }
  return { x: scene.riserX(riser), y, lines, riser };
}

/**
 * @param {Data} data
 * @param {Scene} scene
 * @param {Dot} dot
 * @returns {Target}
 */
function runTarget(data, scene, dot) {
  const [index, id, startedAt, host] = data.runs[dot.run];
  const where = data.hosts.length > 1 ? ` on ${data.hosts[host]}` : "";
  const lines = [
    `${formatNumber(dot.value)} ${scene.metric.unit}`,
    ...describeCommit(data.points[index]),
    `run ${id}${where} · ${formatTime(startedAt)} UTC`,
  ];
  const riser = riserAt(scene, data.points[index][0]);
  return { x: dot.x, y: scene.inside(dot.y), lines, riser, ringed: true };
}

/**
 * @param {Data} data
 * @param {Scene} scene
 * @param {number} index Into the points.
 * @returns {Target}
 */
export function commitTarget(data, scene, index) {
  const point = data.points[index];
  const { line, unit, broken, shared } = scene.metric;
  const runs = scene.dots.filter((dot) => data.runs[dot.run][0] === index);
  const level = line.length > 0 ? interpolate(line, point[0]) : (runs[0]?.value ?? scene.range[0]);
  const [position] = point;
  const fitted = `level ${formatNumber(level)} ${unit}`.trim();
  let figure = broken.find(({ from, to }) => from <= position && position <= to)?.label;
  if (runs.length > 0) {
    figure = `${fitted}, from ${runs.length === 1 ? "1 run" : `${runs.length} runs`}`;
  } else if (shared.includes(position)) {
    figure = `${fitted}, from the runs of an identical build`;
  }
  figure ??= "not measured";
  const riser = riserAt(scene, point[0]);
  const isOwn = riser && !riser.where;
  const lines = [isOwn ? `Step ${riser.number}: ${riser.size} to ${figure}` : figure];
  lines.push(...describeCommit(point));
  for (const other of scene.metric.risers.filter(({ to, where }) => to === point[0] && where)) {
    lines.push(`Step ${other.number}: ${other.size}, ${other.where}`);
  }
  return { x: scene.x(point[0]), y: scene.inside(scene.y(level)), lines, riser, ringed: true };
}

/**
 * @param {Data} data
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @returns {Target | null}
 */
export function targetAt(data, scene, x, y) {
  if (y < scene.top) {
    const label = scene.labels.find(({ left, width }) => x >= left && x <= left + width);
    return label ? stepTarget(scene, label.riser, scene.top) : null;
  }
  let [nearest, least] = [/** @type {Dot | null} */ (null), REACH];
  for (const dot of scene.dots) {
    const distance = Math.hypot(dot.x - x, scene.inside(dot.y) - y);
    if (distance < least) {
      [nearest, least] = [dot, distance];
    }
  }
  if (nearest) {
    return runTarget(data, scene, nearest);
  }
  const riser = scene.metric.risers.find((each) => Math.abs(scene.riserX(each) - x) < 5);
  if (riser) {
    return stepTarget(scene, riser, y);
  }
  const shade = [...scene.metric.broken, ...scene.metric.undecided].find(
    ({ from, to }) => x >= scene.x(from - 0.5) - 2 && x <= scene.x(to + 0.5) + 2,
  );
  return shade ? { x, y, lines: [shade.label] } : null;
}

/** @param {Target | null} target */
export function showTooltip(target) {
  const [chart, tooltip, cursor] = [part("chart"), part("tooltip"), part("cursor")];
  tooltip.hidden = !target;
  cursor.hidden = !target?.ringed;
  chart.style.cursor = target?.riser ? "pointer" : "";
  if (!target) {
    return;
  }
  const { x, y, lines } = target;
  tooltip.replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })),
  );
  const below = y + 14 + tooltip.offsetHeight < chart.clientHeight;
  const left = clamp(x - tooltip.offsetWidth / 2, 0, chart.clientWidth - tooltip.offsetWidth);
  tooltip.style.left = `${left}px`;
  tooltip.style.top = `${below ? y + 14 : y - 14 - tooltip.offsetHeight}px`;
  cursor.style.left = `${x}px`;
  cursor.style.top = `${y}px`;
}

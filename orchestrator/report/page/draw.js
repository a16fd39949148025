// A scene as SVG elements. Text only ever goes in as text nodes.

import { clamp } from "./scale.js";

/** @import { Shade } from "./data.js" */
/** @import { Label, Scene } from "./scene.js" */

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 * @returns {SVGElement}
 */
function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, `${value}`);
  }
  element.append(...children);
  return element;
}

/** @param {Scene} scene */
function drawAxes(scene) {
  const { left, right, bottom } = scene;
  const across = scene.valueTicks.flatMap(([value, label]) => [
    shape("path", { class: "grid", d: `M${left} ${scene.y(value)}H${right}` }),
    shape("text", { x: left - 7, y: scene.y(value) + 4, "text-anchor": "end" }, label),
  ]);
  const along = scene.ruler.ticks(scene.view, right - left).flatMap(([value, label]) => {
    const x = scene.pixelOf(value);
    const place = { x: Math.min(x, right - 3.5 * label.length), y: bottom + 19 };
    return [
      shape("path", { class: "axis", d: `M${x} ${bottom}v5` }),
      shape("text", { class: "tick", ...place, "text-anchor": "middle" }, label),
    ];
  });
  return [...across, ...along, shape("path", { class: "axis", d: `M${left} ${bottom}H${right}` })];
}

/**
 * @param {Scene} scene
 * @param {Shade[]} shades
 * @param {string} style
 * @param {number} margin In commits, on each side.
 */
function drawShades(scene, shades, style, margin) {
  return shades.map((shade) => {
    const x = scene.x(shade.from - margin);
    const width = Math.max(2, scene.x(shade.to + margin) - x);
    return shape("rect", { class: style, x, y: scene.top, width, height: scene.bottom - scene.top });
  });
}

/**
 * All dots are one path, and those on one pixel are drawn once, which keeps thousands quick.
 * @param {Scene} scene
 */
function drawRuns(scene) {
  const dots = new Set();
  const outliers = new Set();
  for (const { x, y } of scene.dots) {
    const edge = scene.inside(y);
    if (edge === y) {
      dots.add(`M${Math.round(x)} ${Math.round(y)}h0`);
    } else {
      const rise = y < edge ? 5 : -5;
      outliers.add(`M${Math.round(x) - 4} ${edge + rise}l4 ${-rise}l4 ${rise}`);
    }
  }
  return [
    shape("path", { class: dots.size > 2000 ? "runs dense" : "runs", d: [...dots].join("") }),
    shape("path", { class: "outliers", d: [...outliers].join("") }),
  ];
}

/** @param {Scene} scene */
function drawLevel(scene) {
  const spots = scene.metric.line.map(([position, value]) => [scene.x(position), scene.y(value)]);
  const path = spots
    .filter((_, i) => !(spots[i + 1]?.[0] < scene.left || spots[i - 1]?.[0] > scene.right))
    .map(([x, y], i) => `${i === 0 ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}`);
  const risers = scene.metric.risers.map((riser) =>
    shape("path", {
      class: `riser ${riser.tone}`,
      d: `M${scene.riserX(riser)} ${scene.y(riser.before)}V${scene.y(riser.after)}`,
    }),
  );
  return [shape("path", { class: "level", d: path.join("") }), ...risers];
}

/**
 * @param {Scene} scene
 * @param {Label} label
 */
function drawLabel(scene, { riser, text, x, left, width }) {
  const { top, bottom } = scene;
  const middle = left + width / 2;
  const foot = clamp(Math.min(scene.y(riser.before), scene.y(riser.after)), top, bottom);
  return shape(
    "g",
    { class: riser.tone },
    shape("path", { class: "leader", d: `M${middle} ${top - 16}L${x} ${top}V${foot}` }),
    shape(
      "g",
      { class: "label" },
      shape("rect", { x: left, y: top - 38, width, height: 22, rx: 11 }),
      shape("text", { x: middle, y: top - 23, "text-anchor": "middle" }, text),
    ),
  );
}

/**
 * @param {Scene} scene
 * @returns {SVGElement[]}
 */
export function drawScene(scene) {
  const { left, right, top, bottom, metric } = scene;
  const clipped = { "clip-path": "url(#plot)" };
  const tile = { width: 6, height: 6, patternUnits: "userSpaceOnUse" };
  return [
    shape(
      "pattern",
      { id: "hatch", ...tile, patternTransform: "rotate(45)" },
      shape("path", { class: "hatch", d: "M3 0v6" }),
    ),
    shape(
      "clipPath",
      { id: "plot" },
      shape("rect", { x: left, y: top, width: right - left, height: bottom - top }),
    ),
    shape(
      "g",
      clipped,
      ...drawShades(scene, metric.undecided, "undecided", 0),
      ...drawShades(scene, metric.broken, "broken", 0.5),
    ),
    ...drawAxes(scene),
    shape("g", clipped, ...drawRuns(scene), ...drawLevel(scene)),
    ...scene.labels.map((label) => drawLabel(scene, label)),
  ];
}

// The data that chart_data.cpp puts into the page, and access to the page's elements.

/** @typedef {[position: number, hash: string, committedAt: number, subject: string]} Point */
/** @typedef {[point: number, id: number, startedAt: number, host: number]} Run */
/** @typedef {{from: number, to: number, label: string}} Shade */

/**
 * @typedef {object} Riser A step, between the positions `from` and `to`.
 * @property {number} from
 * @property {number} to
 * @property {number} at Where it is drawn. The steps of one merge stand side by side.
 * @property {number} before
 * @property {number} after
 * @property {number} number
 * @property {string} size
 * @property {string} tone
 * @property {string} title
 * @property {string} where Empty if the step is the commit at `to`, and else where it lies.
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {string} better
 * @property {number} low Values beyond `low` and `high` are outliers.
 * @property {number} high
 * @property {boolean} logarithmic
 * @property {(number | null)[]} values By run.
 * @property {[position: number, value: number][]} line
 * @property {number[]} shared Positions without runs of their own, whose build is that of another.
 * @property {Riser[]} risers Largest first.
 * @property {Shade[]} broken
 * @property {Shade[]} undecided
 */

/**
 * @typedef {object} Data
 * @property {number} last The new end's position.
 * @property {boolean} diverged
 * @property {Point[]} points In order.
 * @property {Run[]} runs
 * @property {string[]} hosts
 * @property {Metric[]} metrics
 */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function part(id) {
  const found = document.getElementById(id);
  if (!found) {
    throw new Error(`the page has no #${id}`);
  }
  return found;
}

/** @returns {Data | null} Null on a page without a chart. */
export function readData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}

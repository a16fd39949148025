// Lets the pointer, a finger and the keys read a flame graph, walk it and zoom into it.

const FLAME_HELP =
  "Tap a function to zoom into it, and again to zoom out. Keys: arrows walk, Enter zooms, Esc resets.";

/**
 * @param {HTMLElement} call
 * @param {string} name Of a number in its style.
 */
const measureOf = (call, name) => Number.parseFloat(call.style.getPropertyValue(name));

export class Flames {
  /** @param {HTMLElement} area */
  constructor(area) {
    this.area = area;
    this.calls = [...area.querySelectorAll("i")];
    this.reading = Object.assign(document.createElement("p"), { role: "status" });
    /** @type {HTMLElement | undefined} */
    this.zoomed = undefined;
    // At first, the innermost of the calls that hold most of the largest change.
    const change = (/** @type {HTMLElement} */ call) =>
      measureOf(call, "--width") * measureOf(call, "--moved");
    const largest = Math.max(...this.calls.map(change));
    this.chosen = this.calls.findLast((call) => change(call) >= largest / 2) ?? this.calls[0];
    Object.assign(area, { tabIndex: 0, role: "application", ariaLabel: "Flame graph" });
    area.before(Object.assign(document.createElement("p"), { textContent: FLAME_HELP }), this.reading);
    area.addEventListener("keydown", (event) => this.press(event));
    for (const call of this.calls) {
      call.addEventListener("click", () => this.zoom(call));
    }
    this.choose(this.chosen);
  }

  /** @param {HTMLElement | undefined} call */
  choose(call) {
    if (!call) {
      return;
    }
    this.chosen.classList.remove("chosen");
    this.chosen = call;
    call.classList.add("chosen");
    this.reading.textContent = call.title;
    if (call.hidden) {
      this.show(undefined);
    }
  }

  /** @param {HTMLElement} call */
  zoom(call) {
    this.choose(call);
    this.show(call === this.zoomed ? undefined : call);
  }

  /** @param {HTMLElement} call */
  callerOf(call) {
    return this.calls.find((other) => other.dataset.call === call.dataset.caller);
  }

  /** @param {HTMLElement | undefined} top It gets the whole width, as its callers do. */
  show(top) {
    this.zoomed = top;
    const callers = new Set();
    for (let call = top; call; call = this.callerOf(call)) {
      callers.add(call);
    }
    const below = new Set([top?.dataset.call ?? "0"]);
    for (const call of this.calls) {
      const isBelow = below.has(call.dataset.caller ?? "");
      if (isBelow) {
        below.add(call.dataset.call ?? "");
      }
      call.hidden = !isBelow && !callers.has(call);
      call.classList.toggle("whole", callers.has(call));
    }
    this.area.style.setProperty("--from", `${top ? measureOf(top, "--left") : 0}`);
    this.area.style.setProperty("--span", `${top ? measureOf(top, "--width") : 1}`);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { calls, chosen } = this;
    const siblings = calls.filter((call) => call.dataset.caller === chosen.dataset.caller);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.choose(this.callerOf(chosen)),
      ArrowDown: () => this.choose(calls.find((call) => call.dataset.caller === chosen.dataset.call)),
      ArrowLeft: () => this.choose(siblings[siblings.indexOf(chosen) - 1]),
      ArrowRight: () => this.choose(siblings[siblings.indexOf(chosen) + 1]),
      Enter: () => this.zoom(chosen),
      Escape: () => this.show(undefined),
    };
    const action = actions[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }
}

// Brings the page to life. Everything but the chart can be read without it.

import { Chart } from "./chart.js";
import { part, readData } from "./data.js";
import { Flames } from "./flames.js";

/** @import { Data } from "./data.js" */

/**
 * What had the focus before the first step was opened, and gets it again on Back.
 * @type {HTMLElement | null}
 */
let focusBefore = null;

function shownMetric() {
  const buttons = [...document.querySelectorAll(".metric")];
  return buttons.findIndex((button) => button.getAttribute("aria-pressed") === "true");
}

/**
 * Opens the step that the address names.
 * @param {(metrics: number[]) => void} showMetric
 */
function followStepLinks(showMetric) {
  /** @type {HTMLDetailsElement | null} */
  let named = null;
  const follow = () => {
    const step = document.getElementById(location.hash.slice(1));
    if (step instanceof HTMLDetailsElement) {
      named = step;
      step.open = true;
      showMetric((step.dataset.metrics ?? "").split(" ").map(Number));
      step.scrollIntoView();
      step.querySelector("summary")?.focus({ preventScroll: true });
    } else if (named) {
      named.open = false;
      named = null;
      showMetric([history.state?.metric ?? shownMetric()]);
      focusBefore?.focus();
    }
  };
  for (const step of document.querySelectorAll("details")) {
    step.querySelector("summary")?.addEventListener("click", (event) => {
      if (!step.open) {
        event.preventDefault();
        openStep(Number(step.id.replace("step-", "")));
      } else if (location.hash === `#${step.id}`) {
        history.replaceState(null, "", location.href.split("#")[0]);
      }
    });
  }
  for (const link of document.querySelectorAll('a[href^="#step-"]')) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      openStep(Number(link.getAttribute("href")?.replace("#step-", "")));
    });
  }
  addEventListener("hashchange", follow);
  addEventListener("beforeprint", () => {
    document.querySelectorAll("details").forEach((step) => (step.open = true));
  });
  follow();
}

/**
 * By way of the address, so that it can be passed on, and Back leads to where the reader was.
 * @param {number} number
 */
function openStep(number) {
  if (!location.hash) {
    history.replaceState({ metric: shownMetric() }, "");
    focusBefore = document.activeElement instanceof HTMLElement ? document.activeElement : null;
  }
  if (location.hash !== `#step-${number}`) {
    history.pushState(null, "", `#step-${number}`);
  }
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function offerThemes() {
  const button = part("theme");
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const label = () => (button.textContent = isDark() ? "Light" : "Dark");
  button.addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

function offerCopies() {
  for (const code of document.querySelectorAll(".verbatim code")) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(code.textContent ?? "");
        button.textContent = "Copied";
      } catch {
        // A page served over plain HTTP has no clipboard.
        getSelection()?.selectAllChildren(code);
        button.textContent = "Selected";
      }
    });
    button.addEventListener("blur", () => (button.textContent = "Copy"));
    code.after(button);
  }
}

/**
 * @param {Data} data
 * @returns {(metrics: number[]) => void} Shows the first of these, unless one is shown already.
 */
function showMetrics(data) {
  const buttons = [...document.querySelectorAll(".metric")];
  const first = shownMetric();
  part("graph").hidden = data.runs.length === 0;
  const chart = new Chart(data, data.metrics[first], openStep);
  /** @param {number} chosen */
  const choose = (chosen) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", `${i === chosen}`));
    for (const section of document.querySelectorAll("[data-metric]")) {
      section.toggleAttribute("hidden", section.getAttribute("data-metric") !== `${chosen}`);
    }
    chart.show(data.metrics[chosen]);
  };
  buttons.forEach((button, i) => button.addEventListener("click", () => choose(i)));
  choose(first);
  return (metrics) => {
    if (!metrics.includes(data.metrics.indexOf(chart.metric))) {
      choose(metrics[0]);
    }
  };
}

const pageData = readData();
const showOneOf = pageData ? showMetrics(pageData) : () => {};
offerThemes();
offerCopies();
for (const area of document.querySelectorAll(".flames div")) {
  new Flames(/** @type {HTMLElement} */ (area));
}
followStepLinks(showOneOf);

// Brings the page to life. Everything but the chart can be read without it.

import { Chart } from "./chart.js";
import { part, readData } from "./data.js";

/** @import { Data } from "./data.js" */

/** @param {number} number */
function openStep(number) {
  const step = document.getElementById(`step-${number}`);
  if (step instanceof HTMLDetailsElement) {
    step.open = true;
    step.scrollIntoView();
    step.querySelector("summary")?.focus({ preventScroll: true });
  }
}

function followStepLinks() {
  /** @param {string} hash */
  const follow = (hash) => openStep(Number(hash.replace("#step-", "")));
  for (const link of document.querySelectorAll('a[href^="#step-"]')) {
    link.addEventListener("click", () => follow(link.getAttribute("href") ?? ""));
  }
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("beforeprint", () => {
    document.querySelectorAll("details").forEach((step) => (step.open = true));
  });
  follow(location.hash);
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

/** @param {Data} data */
function showMetrics(data) {
  const buttons = [...document.querySelectorAll(".metric")];
  const first = buttons.findIndex((button) => button.getAttribute("aria-pressed") === "true");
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
}

const pageData = readData();
if (pageData) {
  showMetrics(pageData);
}
offerThemes();
offerCopies();
followStepLinks();

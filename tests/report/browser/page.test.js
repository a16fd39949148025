// Drives the HTML report in headless Chromium. Usage: node page.test.js WRITE_SAMPLES FOLDER
// The samples and their screenshots are left in FOLDER.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

const [writeSamples, folder] = process.argv.slice(2).map((path) => resolve(path));
execFileSync(writeSamples, [folder]);

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((path) => join(path, name)))
  .find((path) => existsSync(path));
assert.ok(executablePath, "install chromium to test the HTML report");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

const WIDE = { width: 1200, height: 900 };
const PHONE = { width: 360, height: 740 };

/**
 * Opens a sample for `use`, and fails on any error, dialog or request that the page makes.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} use
 * @param {BrowserContextOptions} options
 */
async function visit(name, use, options = {}) {
  const page = await browser.newPage({ viewport: WIDE, offline: true, ...options });
  page.setDefaultTimeout(120_000);
  const url = pathToFileURL(join(folder, `${name}.html`)).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  try {
    await page.goto(url);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** @param {Page} page */
const ticks = (page) => page.locator("#canvas .tick").allTextContents();

/** @param {Page} page */
const labels = (page) => page.locator("#canvas .label").allTextContents();

/**
 * The place in the window of a run's dot.
 * @param {Page} page
 * @param {number} index
 */
async function dotAt(page, index) {
  const path = (await page.locator("#canvas .runs").getAttribute("d")) ?? "";
  const dot = [...path.matchAll(/M(\d+) (\d+)/g)].at(index);
  const box = await page.locator("#chart").boundingBox();
  assert.ok(dot && box);
  return { x: box.x + Number(dot[1]), y: box.y + Number(dot[2]) };
}

test("hovering over a run tells its value and commit", () =>
  visit("finished", async (page) => {
    const { x, y } = await dotAt(page, 0);
    await page.mouse.move(x, y);
    assert.match(await page.innerText("#tooltip"), /^4,[12]\d\d.* s\ndrivers: tidy up part 0 /);
    await page.mouse.move(x, 1);
    assert.ok(await page.isHidden("#tooltip"));
  }));

test("a click on a step's label opens its evidence", () =>
  visit("finished", async (page) => {
    assert.ok(await page.isHidden("#step-1 pre"));
    await page.locator("#canvas .label", { hasText: "1: +38.0%" }).click();
    const evidence = await page.innerText("#step-1");
    for (const text of ["Flush in between.", "arch/x86/Kconfig", "takes back 97%", "switch_mm"]) {
      assert.ok(evidence.includes(text), text);
    }
    assert.match(evidence, /culprit compare [0-9a-f]{12} [0-9a-f]{12}/);
    const link = await page.getAttribute("#step-1 dd a", "href");
    assert.match(link ?? "", /^https:\/\/forge\.example\/commit\/[0-9a-f]{40}$/);
    assert.equal(await page.locator("#step-1 .pairs").first().locator("path").count(), 5);
    await page.getByRole("link", { name: /^Step 2/ }).click();
    assert.ok(await page.isVisible("#step-2 pre"));
  }));

test("opening a step sets the address and its metric, and Back undoes it", () =>
  visit("finished", async (page) => {
    await page.locator(".metric", { hasText: "real" }).click();
    await page.click("#step-2 summary");
    assert.ok(page.url().endsWith("#step-2"));
    assert.match(await page.innerText("#chart-title"), /^sys/);
    await page.goBack();
    await page.locator("#step-2 pre").waitFor({ state: "hidden" });
    assert.ok(page.url().endsWith(".html"));
    assert.match(await page.innerText("#chart-title"), /^real/);
    await page.click("#step-1 summary");
    await page.click("#step-1 summary");
    assert.ok(page.url().endsWith(".html"));
  }));

test("each step's jump lies on the line, and the keys reach every step of a merge", () =>
  visit("merged", async (page) => {
    const strays = await page.evaluate(() => {
      const line = /** @type {SVGPathElement} */ (document.querySelector("#canvas .level"));
      const risers = /** @type {SVGPathElement[]} */ ([...document.querySelectorAll(".riser")]);
      const ends = risers.flatMap((riser) =>
        [0, 0.5, 1].map((share) => riser.getPointAtLength(share * riser.getTotalLength())),
      );
      return [ends.length, ends.filter((end) => !line.isPointInStroke(end)).length];
    });
    assert.deepEqual(strays, [6, 0]);
    assert.equal(await page.locator("#canvas .undecided").count(), 1);
    await page.focus("#chart");
    for (const number of [1, 2]) {
      await page.keyboard.press("ArrowDown");
      assert.ok((await page.innerText("#tooltip")).startsWith(`Step ${number}:`));
    }
    await page.keyboard.press("Enter");
    await page.goBack();
    await page.locator("#chart:focus").waitFor();
  }));

test("a flame graph is read, walked and zoomed by the keys and by touch", () =>
  visit(
    "finished",
    async (page) => {
      await page.tap("#step-1 summary");
      const reading = () => page.innerText(".flames [role=status]");
      const inner = page.locator(".flames i", { hasText: "switch_mm" });
      const width = async () => (await inner.boundingBox())?.width ?? 0;
      const whole = (await page.locator(".flames div").boundingBox())?.width;
      assert.equal(await reading(), "switch_mm: 2.1% before, 24.2% after");
      await inner.tap();
      assert.equal(await width(), whole);
      assert.ok(await page.locator(".flames i", { hasText: "user space" }).isHidden());
      await inner.tap();
      assert.notEqual(await width(), whole);
      await page.focus(".flames div");
      await page.keyboard.press("ArrowUp");
      await page.keyboard.press("Enter");
      assert.ok(Math.abs((await width()) / (whole ?? 0) - 0.242 / 0.42) < 0.01);
      await page.keyboard.press("ArrowLeft");
      assert.match(await reading(), /^entry_SYSCALL_64/);
      assert.ok(await page.locator(".flames .chosen").isVisible());
    },
    { viewport: PHONE, hasTouch: true },
  ));

test("an overview draws a trend for each job", () =>
  visit("overview", async (page) => {
    assert.match(await page.innerText("h1"), /10 open regressions; 1 gone quiet/);
    assert.equal(await page.locator(".trends .trend").count(), 10);
    assert.equal(await page.getByText("bold", { exact: true }).count(), 0);
  }));

test("a range is not shown as its last commit", () =>
  visit("finished", async (page) => {
    await page.focus("#chart");
    const tips = [];
    for (let i = 0; i < 6; ++i) {
      await page.keyboard.press("ArrowDown");
      tips.push(await page.innerText("#tooltip"));
    }
    assert.match(tips.join(), /One of 30 commits.*\nin [0-9a-f]{12}\.\.[0-9a-f]{12}/);
  }));

test("the zoom buttons centre on the commit in focus", () =>
  visit("finished", async (page) => {
    await page.focus("#chart");
    await page.keyboard.press("ArrowDown");
    for (let i = 0; i < 4; ++i) {
      await page.click("#zoom-in");
    }
    assert.deepEqual(await labels(page), ["4: +7.0%"]);
  }));

test("a flame graph has each call below its caller, and inside it", () =>
  visit("finished", async (page) => {
    await page.click("#step-1 summary");
    /** @param {string} name */
    const box = (name) => page.locator(".flames i", { hasText: name }).boundingBox();
    const [outer, inner] = [await box("schedule"), await box("switch_mm")];
    assert.ok(outer && inner && inner.y > outer.y && inner.x >= outer.x);
    assert.ok(Math.abs(inner.width / outer.width - 0.242 / 0.42) < 0.01);
  }));

test("no table scrolls sideways at 800 pixels", async () => {
  for (const name of ["finished", "comparison"]) {
    await visit(
      name,
      async (page) => {
        const overflows = await page.evaluate(() => {
          document.querySelectorAll("details").forEach((step) => (step.open = true));
          const tables = [...document.querySelectorAll(".scroll")];
          return tables.filter((table) => table.scrollWidth > table.clientWidth).length;
        });
        assert.equal(overflows, 0, name);
      },
      { viewport: { width: 800, height: 900 } },
    );
  }
});

test("dragging zooms in, and reset zooms out", () =>
  visit("finished", async (page) => {
    const whole = await ticks(page);
    const box = await page.locator("#chart").boundingBox();
    assert.ok(box);
    await page.mouse.move(box.x + 0.42 * box.width, box.y + 100);
    await page.mouse.down();
    await page.mouse.move(box.x + 0.53 * box.width, box.y + 100);
    await page.mouse.up();
    assert.deepEqual(await labels(page), ["1: +38.0%"]);
    assert.ok((await ticks(page)).includes("900"));
    await page.click("#zoom-reset");
    assert.deepEqual(await ticks(page), whole);
    await page.click("#zoom-in");
    assert.ok(!(await ticks(page)).includes("0"));
    await page.click("#zoom-out");
    assert.deepEqual(await ticks(page), whole);
  }));

test("the switches change the metric, the axis and the theme", () =>
  visit("finished", async (page) => {
    assert.equal((await labels(page)).length, 6);
    await page.locator(".metric", { hasText: "real" }).click();
    assert.deepEqual(await labels(page), ["1: +15.0%"]);
    assert.match(await page.locator(".waterfall:visible").innerText(), /\+315 s/);
    await page.click("#by-dates");
    assert.ok((await ticks(page)).includes("2018-01"));
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await page.click("#theme");
    assert.notEqual(await paper(), light);
  }));

test("the keyboard reaches commits and steps, and zooms", () =>
  visit("finished", async (page) => {
    const whole = await ticks(page);
    await page.focus("#chart");
    await page.keyboard.press("ArrowRight");
    assert.match(await page.innerText("#tooltip"), /^level 4,245 s, from 3 runs/);
    await page.keyboard.press("ArrowDown");
    assert.match(await page.innerText("#tooltip"), /^Step 4: \+7\.0%, worse/);
    await page.keyboard.press("+");
    assert.notDeepEqual(await ticks(page), whole);
    await page.keyboard.press("Enter");
    assert.ok(await page.isVisible("#step-4 pre"));
  }));

test("hostile text stays text", async () => {
  for (const name of ["hostile", "hostile-comparison"]) {
    await visit(name, async (page) => {
      if (name === "hostile") {
        await page.focus("#chart");
        await page.keyboard.press("End");
        assert.ok((await page.innerText("#tooltip")).includes("</script><b>bold</b>"));
        await page.click("#step-1 summary");
      }
      assert.ok((await page.innerText("main")).includes("</script><b>bold</b>"));
      assert.equal(await page.getByText("bold", { exact: true }).count(), 0);
      assert.equal(await page.locator("img, a[href^=javascript]").count(), 0);
    });
  }
});

test("zero, negative and thousandfold values are drawn", () =>
  visit("extreme", async (page) => {
    const expected = [["1: +3 s"], ["3: -60.0%"], ["2: 1,000x"], []];
    for (const [i, steps] of expected.entries()) {
      await page.locator(".metric").nth(i).click();
      assert.deepEqual(await labels(page), steps);
      assert.doesNotMatch(await page.innerHTML("#canvas"), /NaN|Infinity/);
      await dotAt(page, 9);
    }
  }));

test("10,000 runs take under 2 MB, and no more elements than a few do", () =>
  visit("large", async (page) => {
    assert.ok(statSync(join(folder, "large.html")).size < 2_000_000);
    assert.ok((await page.locator("#canvas *").count()) < 300);
    const { x, y } = await dotAt(page, -1);
    await page.mouse.move(x, y);
    assert.match(await page.innerText("#tooltip"), /run [\d,]+/);
    const milliseconds = await page.evaluate(async () => {
      const start = performance.now();
      for (let i = 0; i < 10; ++i) {
        document.getElementById(i % 2 ? "zoom-out" : "zoom-in")?.click();
        await new Promise(requestAnimationFrame);
      }
      return (performance.now() - start) / 10;
    });
    console.log(`A zoom of 10,000 runs took ${milliseconds.toFixed(0)} ms to the next frame.`);
  }));

test("every sample fits a wide window and a phone, in light and in dark", async () => {
  const names = ["finished", "unfinished", "hostile", "diverged", "empty", "comparison", "overview"];
  for (const name of names) {
    await visit(name, async (page) => {
      await page.evaluate(() => document.querySelector("details")?.setAttribute("open", ""));
      for (const viewport of [WIDE, PHONE]) {
        await page.setViewportSize(viewport);
        const colorScheme = (viewport === WIDE) === (name === "unfinished") ? "dark" : "light";
        await page.emulateMedia({ colorScheme });
        const path = join(folder, `${name}-${viewport.width}-${colorScheme}.png`);
        await page.screenshot({ path, fullPage: true });
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        assert.equal(width, viewport.width, name);
      }
    });
  }
});

// @ts-check
import { byId, element } from "./dom.js";
import { clock, count, text } from "./language.js";

/** @typedef {{recovered: number, ended: number, failed: number, observed: number}} Counts */
/** @typedef {{start: string} & Counts} Minute */
/** @typedef {{start: number} & Counts} Bar */
/** @typedef {"hour" | "day"} Span */

const outcomes = /** @type {const} */ (["recovered", "ended", "failed", "observed"]);
const spans = { hour: { bars: 60, barMs: 60_000 }, day: { bars: 48, barMs: 30 * 60_000 } };

/**
 * @param {Minute[]} minutes
 * @param {string} now the proxy's clock, which need not agree with the browser's
 * @param {Span} span
 */
export function drawChart(minutes, now, span) {
  const bars = sumIntoBars(minutes, Date.parse(now), spans[span]);
  const totals = bars.map((bar) => bar.recovered + bar.ended + bar.failed + bar.observed);
  // Even, so that the middle line is a whole number.
  const top = 2 * Math.ceil(Math.max(1, ...totals) / 2);
  const labelled = [0, 1, 2, 3, 4].map((quarter) => bars[Math.round((quarter * (bars.length - 1)) / 4)]);

  const chart = byId("chart");
  chart.ariaLabel = text("chartSummary", text(`span.${span}`), count(totals.reduce((a, b) => a + b)));
  chart.replaceChildren(
    element("div", "y-axis", ...[top, top / 2, 0].map((n) => element("span", "", count(n)))),
    element("div", "bars", ...bars.map((bar) => drawBar(bar, top))),
    element("div", "x-axis", ...labelled.map((bar) => element("span", "", clock(bar.start)))),
  );
}

/**
 * @param {Minute[]} minutes
 * @param {number} now
 * @param {{bars: number, barMs: number}} span
 * @returns {Bar[]}
 */
function sumIntoBars(minutes, now, { bars: length, barMs }) {
  const first = (Math.floor(now / barMs) - length + 1) * barMs;
  const bars = Array.from({ length }, (_, i) => ({ start: first + i * barMs, recovered: 0, ended: 0, failed: 0, observed: 0 }));
  for (const minute of minutes) {
    const bar = bars[Math.floor((Date.parse(minute.start) - first) / barMs)];
    if (!bar) continue;
    for (const outcome of outcomes) bar[outcome] += minute[outcome];
  }
  return bars;
}

/**
 * @param {Bar} bar
 * @param {number} top
 * @returns {HTMLElement}
 */
function drawBar(bar, top) {
  const column = element("div", "bar");
  const tooltip = [clock(bar.start)];
  for (const outcome of outcomes.filter((name) => bar[name] > 0)) {
    const part = element("div", outcome);
    part.style.height = `${(100 * bar[outcome]) / top}%`;
    column.append(part);
    tooltip.push(`${text(outcome)} ${count(bar[outcome])}`);
  }
  column.title = tooltip.join("\n");
  return column;
}

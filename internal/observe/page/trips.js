// @ts-check
import { byId, element } from "./dom.js";
import { clock, count, text } from "./strings.js";

/**
 * @typedef {object} Trip
 * @property {number} id
 * @property {string} time
 * @property {string} fuse
 * @property {string} rule
 * @property {string} channel
 * @property {string} model
 * @property {string} dialect
 * @property {string} action
 * @property {number} attempt
 * @property {number} position
 * @property {number} dropped
 * @property {{level: string, outcome: string, cause: string}} [retry]
 */
/** @typedef {{id: number, conversation: string, before: string, repeating: string}} Excerpt */

/**
 * The rows on the page, by what they show. A row that has not changed stays in
 * place, and so does a selection inside it.
 * @type {Map<string, HTMLElement>}
 */
let rows = new Map();

/**
 * @param {Trip[]} trips oldest first
 * @param {Excerpt[]} excerpts
 */
export function drawTrips(trips, excerpts) {
  const previous = rows;
  rows = new Map();
  for (const trip of [...trips].reverse()) {
    const excerpt = excerpts.find(({ id }) => id === trip.id);
    const key = JSON.stringify([document.documentElement.lang, trip, Boolean(excerpt)]);
    rows.set(key, previous.get(key) ?? drawTrip(trip, excerpt));
  }

  previous.forEach((row, key) => rows.has(key) || row.remove());
  const list = byId("trips");
  [...rows.values()].forEach((row, i) => row.isConnected || list.insertBefore(row, list.children[i] ?? null));
}

/**
 * @param {Trip} trip
 * @param {Excerpt | undefined} excerpt
 * @returns {HTMLElement}
 */
function drawTrip(trip, excerpt) {
  const name = trip.rule || trip.fuse;
  const outcome = trip.retry?.outcome ?? trip.action;
  return element("li", "trip",
    element("div", "heading",
      element("h3", "", text(name)),
      element("code", "rule", name),
      element("span", `badge ${outcome}`, text(`outcome.${outcome}`))),
    facts(
      clock(trip.time, { month: "short", day: "numeric", second: "2-digit" }),
      `${trip.model} (${trip.dialect})`,
      trip.attempt > 1 ? text("attempt", count(trip.attempt)) : "",
      text("position", text(`channel.${trip.channel}`), count(trip.position)),
      trip.dropped > 0 ? text("dropped", count(trip.dropped)) : ""),
    excerpt?.before || excerpt?.repeating
      ? element("blockquote", "", oneLine(excerpt.before), element("mark", "", oneLine(excerpt.repeating)))
      : "",
    facts(
      trip.retry && text(`level.${trip.retry.level}`),
      trip.retry?.cause,
      excerpt?.conversation && text("conversation", excerpt.conversation)));
}

/**
 * @param {...(string | undefined)} items of which the empty ones are left out
 * @returns {HTMLElement}
 */
function facts(...items) {
  return element("p", "facts", ...items.flatMap((item) => (item ? element("span", "", item) : [])));
}

/**
 * A loop of short lines would fill the screen, and a loop of empty ones be invisible.
 * @param {string} excerpt
 * @returns {string}
 */
function oneLine(excerpt) {
  return excerpt.replace(/\r?\n/g, "↵");
}

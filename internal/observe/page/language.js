// @ts-check
import { strings } from "./strings.js";

/**
 * Returns a string in the page's language with {0}, {1} filled in. A name that
 * has no translation stands for itself.
 * @param {string} key
 * @param {...string} values
 * @returns {string}
 */
export function text(key, ...values) {
  const template = strings[key]?.[document.documentElement.lang === "en" ? 0 : 1] ?? key;
  return template.replace(/\{(\d)\}/g, (_, index) => values[Number(index)]);
}

/**
 * @param {number} n
 * @returns {string}
 */
export function count(n) {
  const options = /** @type {const} */ ({ notation: "compact", maximumSignificantDigits: 3 });
  return n.toLocaleString(document.documentElement.lang, n < 1e6 ? {} : options);
}

/**
 * @param {string | number} time
 * @param {Intl.DateTimeFormatOptions} [more] what to show besides the hour and minute
 * @returns {string}
 */
export function clock(time, more) {
  return new Date(time).toLocaleString(document.documentElement.lang, { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...more });
}

/**
 * @param {import("./story.js").Failure} failure
 * @returns {{cause: string, advice: string}}
 */
export function explain({ kind, status = 0 }) {
  const candidates = [`${kind}.${status}`, `${kind}.${Math.floor(status / 100)}xx`, kind];
  const key = `failure.${candidates.find((name) => `failure.${name}` in strings) ?? "other"}`;
  return { cause: text(key, String(status)), advice: text(`${key}.advice`) };
}

// @ts-check
import { byId, element } from "./dom.js";
import { drawStory } from "./story.js";

/** @typedef {import("./story.js").Story} Story */

/**
 * The rows on the page, by what they show. A row that has not changed stays in
 * place, and so does a selection inside it.
 * @type {Map<string, HTMLElement>}
 */
let rows = new Map();

/**
 * @param {Story} story
 * @returns {boolean} whether its user may have been left without an answer
 */
export function needsAttention(story) {
  return ["ended", "failed", "handed-back"].includes(story.outcome);
}

/**
 * @param {Story[]} stories
 * @param {Map<number, import("./story.js").Private>} privates by revision
 */
export function drawStories(stories, privates) {
  const list = byId("stories");
  const opened = new Set([...list.querySelectorAll("details[open]")].map((details) => details.closest("li")?.id));
  const previous = rows;
  rows = new Map();
  for (const story of stories.toReversed().sort((a, b) => Date.parse(b.time) - Date.parse(a.time))) {
    const { id } = story.requests[0];
    const secret = privates.get(story.revision);
    const key = JSON.stringify([document.documentElement.lang, id, story.revision, Boolean(secret)]);
    const row = previous.get(key) ?? element("li", "story", ...drawStory(story, secret, opened.has(id)));
    row.id = id;
    rows.set(key, row);
  }

  previous.forEach((row, key) => rows.has(key) || row.remove());
  [...rows.values()].forEach((row, i) => row.isConnected || list.insertBefore(row, list.children[i] ?? null));
}

// @ts-check
import { element } from "./dom.js";
import { clock, count, explain, text } from "./language.js";

/** @typedef {{kind: string, status?: number}} Failure */
/** @typedef {{fuse: string, rule: string, channel: string, action: string, position: number, withheld: number, setting: string}} Trip */
/** @typedef {{remedy: string, answered: boolean, passedOn: boolean, outputTokens: number, trips: Trip[], failure?: Failure}} Attempt */
/**
 * @typedef {object} Story
 * @property {number} revision
 * @property {string} time
 * @property {string} outcome
 * @property {string} model
 * @property {string} dialect
 * @property {string} agent
 * @property {number} route
 * @property {{action: string, rounds: number, setting: string}} [steps]
 * @property {{id: string, attempts: Attempt[]}[]} requests
 * @property {Failure} [failure]
 */
/** @typedef {{before: string, repeating: string}} Excerpt */
/** @typedef {{revision: number, model: string, conversation: string, clientIDs: string[], excerpts: Excerpt[]}} Private */

/**
 * @param {Story} story
 * @param {Private | undefined} secret
 * @param {boolean} opened whether the reader had its details open
 * @returns {(Node | string)[]}
 */
export function drawStory(story, secret, opened) {
  const attempts = story.requests.flatMap((request) => request.attempts);
  const trips = attempts.flatMap((attempt) => attempt.trips);
  const excerpts = new Map(trips.map((trip, i) => [trip, secret?.excerpts[i]]));
  const ending = endingOf(story, trips);
  const advice = adviceFor(story, ending, trips);
  return [
    element("div", "heading", element("h3", "", titleOf(story, trips)), element("span", `badge ${ending}`, text(`outcome.${ending}`))),
    facts(
      clock(story.time, { month: "short", day: "numeric", second: "2-digit" }),
      `${secret?.model || story.model || text(secret ? "noModel" : "hiddenModel")} (${story.dialect})`,
      story.agent,
      story.route > 0 && text("route", String(story.route)),
      story.steps && text("rounds", count(story.steps.rounds))),
    trips.length > 0 || attempts.length > 1 ? element("ol", "attempts", ...drawAttempts(attempts, excerpts)) : "",
    advice && element("p", `advice ${ending}`, element("strong", "", text("next")), advice),
    drawSetting(story, trips, opened),
    facts(
      ...story.requests.map(({ id }) => text("requestID", id)),
      ...new Set(secret?.clientIDs.map((id) => id && text("clientID", id))),
      secret?.conversation && text("conversation", secret.conversation)),
  ];
}

/**
 * @param {Story} story
 * @param {Trip[]} trips
 * @returns {string}
 */
function titleOf(story, trips) {
  if (trips.length > 0) return text(trips[0].rule || trips[0].fuse);
  if (story.failure) return explain(story.failure).cause;
  return text(story.steps ? "stuck" : "resumed");
}

/**
 * @param {Story} story
 * @param {Trip[]} trips
 * @returns {string} its outcome, or what was done about its steps if that is all there is to tell
 */
function endingOf({ steps, failure, outcome }, trips) {
  if (steps && trips.length === 0 && !failure) return steps.action;
  if (outcome === "open" && trips.length > 0 && trips.every((trip) => trip.action === "observed")) return "observed";
  return outcome;
}

/**
 * @param {Story} story
 * @param {string} ending
 * @param {Trip[]} trips
 * @returns {string}
 */
function adviceFor({ failure }, ending, trips) {
  if (failure) return explain(failure).advice;
  const fuse = trips.at(-1)?.fuse;
  if (ending === "ended" && (fuse === "stall" || fuse === "hard-cap")) return text(`advice.ended.${fuse}`);
  return ["ended", "stopped", "handed-back"].includes(ending) ? text(`advice.${ending}`) : "";
}

/**
 * @param {Attempt[]} attempts
 * @param {Map<Trip, Excerpt | undefined>} excerpts
 * @returns {HTMLElement[]}
 */
function drawAttempts(attempts, excerpts) {
  // Retries often loop on the very same words, which need showing only once.
  const shown = new Set([oneLine(undefined).join()]);
  const quote = (/** @type {Trip} */ trip) => {
    const [before, repeating] = oneLine(excerpts.get(trip));
    const key = [before, repeating].join();
    if (shown.has(key)) return "";
    shown.add(key);
    return element("blockquote", "", before, element("mark", "", repeating));
  };
  return attempts.map((attempt) => {
    const [tone, result] = resultOf(attempt);
    return element("li", tone,
      element("p", "", text(`remedy.${attempt.remedy || "none"}`), element("span", "arrow", " → "), element("strong", "", result)),
      ...attempt.trips.flatMap((trip) => [tripFacts(trip, attempt), quote(trip)]));
  });
}

/**
 * @param {Attempt} attempt
 * @returns {[tone: string, words: string]}
 */
function resultOf({ answered, passedOn, trips, failure }) {
  if (passedOn) return ["ended", text("result.passedOn")];
  if (answered) return ["answered", text("result.answered")];
  if (trips.some((trip) => trip.action !== "observed")) return ["cut", text("result.cut")];
  return failure ? ["ended", explain(failure).cause] : ["abandoned", text("result.unfinished")];
}

/**
 * @param {Trip} trip
 * @param {Attempt} attempt
 * @returns {HTMLElement}
 */
function tripFacts(trip, attempt) {
  return facts(
    element("code", "", trip.rule || trip.fuse),
    trip.position > 0 && text("position", text(`channel.${trip.channel}`), count(trip.position)),
    trip.withheld > 0 && text("withheld", count(trip.withheld)),
    trip.action !== "observed" && attempt.outputTokens > 0 && text("tokens", count(attempt.outputTokens)));
}

/**
 * Only the first trip matters: had it been let through, there would have been no retry.
 * @param {Story} story
 * @param {Trip[]} trips
 * @param {boolean} opened
 * @returns {HTMLElement | string}
 */
function drawSetting(story, trips, opened) {
  const setting = trips[0]?.setting ?? story.steps?.setting;
  if (!setting) return "";
  const copy = element("button", "", text("copy"));
  copy.dataset.text = "copy";
  const details = element("details", "",
    element("summary", "", text("falseCut")),
    element("p", "muted", story.route > 0 ? text("setting.route", String(story.route)) : text("setting.top"), trips[0]?.rule ? text("setting.keep") : ""),
    element("div", "command", element("code", "", story.route > 0 ? setting.replace(/^/gm, "    ") : setting), copy),
    // A request cannot switch the hard cap off.
    trips[0]?.fuse === "hard-cap" ? "" : element("p", "muted", text("setting.once")));
  details.toggleAttribute("open", opened);
  return details;
}

/**
 * @param {...(Node | string | false | undefined)} items of which the empty ones are left out
 * @returns {HTMLElement}
 */
function facts(...items) {
  return element("p", "facts", ...items.flatMap((item) => (item ? element("span", "", item) : [])));
}

/**
 * A loop of short lines would fill the screen, and a loop of empty ones be invisible.
 * @param {Excerpt | undefined} excerpt
 * @returns {string[]}
 */
function oneLine(excerpt) {
  return [excerpt?.before ?? "", excerpt?.repeating ?? ""].map((part) => part.replace(/\r?\n/g, "↵"));
}

// @ts-check

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string} baseURL
 * @property {string} mode
 * @property {string} tokenVariable
 * @property {boolean} reloadFailed
 * @property {string} started
 * @property {string} now
 * @property {number} requests
 * @property {number} open
 * @property {{requests: number, latest: import("./story.js").Failure}} [outage]
 * @property {import("./story.js").Story[]} stories in the order of their revisions
 * @property {import("./chart.js").Minute[]} minutes
 */

const reconnectMs = 2000;
// The proxy sends something every two seconds. One that hangs keeps its connections open.
const silenceMs = 7000;

/** What the page knows of the proxy. */
export const feed = {
  /** @type {"connecting" | "live" | "offline"} */
  connection: "connecting",
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Map<number, import("./story.js").Private>} */
  privates: new Map(),
  /** @type {"missing" | "refused" | "held"} */
  token: "missing",
};

/** @type {EventSource | undefined} */
let source;
let timer = 0;
let changed = () => {};

/**
 * Keeps feed up to date while the tab is visible.
 * @param {() => void} onChange
 */
export function watch(onChange) {
  changed = onChange;
  document.addEventListener("visibilitychange", connect);
  addEventListener("hashchange", takeToken);
  addEventListener("storage", (event) => (event.key === "token" ? useToken() : changed()));
  takeToken();
}

/** @param {string} token percent-encoded; an empty one locks the page again, in every tab */
export function setToken(token) {
  localStorage.setItem("token", token);
  useToken();
}

/** Moves the token out of the address bar, where a screenshot or a bookmark would keep it. */
function takeToken() {
  // URLSearchParams would turn the + of a base64 token into a space.
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) history.replaceState(null, "", location.pathname);
  setToken(token ?? localStorage.getItem("token") ?? "");
}

function useToken() {
  feed.token = localStorage.getItem("token") ? "held" : "missing";
  feed.privates = new Map();
  changed();
  connect();
}

function connect() {
  source?.close();
  clearTimeout(timer);
  if (document.hidden) return;
  source = new EventSource("events");
  source.onmessage = (event) => {
    expectMore();
    accept(JSON.parse(event.data));
    fetchPrivates().catch(console.warn).finally(changed);
  };
  source.addEventListener("beat", expectMore);
  source.onerror = lose;
  expectMore();
}

function expectMore() {
  clearTimeout(timer);
  timer = setTimeout(lose, silenceMs);
}

// EventSource gives up for good after an HTTP error, so reconnect by hand.
function lose() {
  source?.close();
  clearTimeout(timer);
  timer = setTimeout(connect, reconnectMs);
  feed.connection = "offline";
  changed();
}

/** @param {Status} status */
function accept(status) {
  const listed = new Set(status.started === feed.status?.started ? status.stories.map(({ revision }) => revision) : []);
  for (const revision of feed.privates.keys()) {
    if (!listed.has(revision)) feed.privates.delete(revision);
  }
  feed.status = status;
  feed.connection = "live";
}

/** @returns {Promise<void>} */
async function fetchPrivates() {
  // An answer for an earlier token must not end up among this one's.
  const { privates } = feed;
  const lacking = feed.status?.stories.find(({ revision }) => !privates.has(revision));
  if (feed.token !== "held" || !lacking) return;

  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`excerpts?after=${lacking.revision - 1}`, { headers, signal: AbortSignal.timeout(silenceMs) });
  if (response.ok) {
    for (const secret of await response.json()) privates.set(secret.revision, secret);
  } else if (response.status === 403 && privates === feed.privates) {
    feed.token = "refused";
  }
}

// @ts-check

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string} baseURL
 * @property {string} mode
 * @property {boolean} reloadFailed
 * @property {string} started
 * @property {string} now
 * @property {number} requests
 * @property {number} open
 * @property {import("./trips.js").Trip[]} recent
 * @property {import("./chart.js").Minute[]} minutes
 */

const reconnectMs = 2000;

/** What the page knows of the proxy. */
export const feed = {
  /** @type {"connecting" | "live" | "offline"} */
  connection: "connecting",
  /** @type {Status | undefined} */
  status: undefined,
  /** @type {import("./trips.js").Excerpt[]} */
  excerpts: [],
  /** @type {"missing" | "refused" | "held"} */
  token: "missing",
};

/**
 * Keeps feed up to date while the tab is visible.
 * @param {() => void} changed
 */
export function watch(changed) {
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;

  const connect = () => {
    source?.close();
    clearTimeout(retry);
    if (document.hidden) return;
    source = new EventSource("events");
    source.onmessage = (event) => {
      accept(JSON.parse(event.data));
      changed();
      fetchExcerpts().then(changed, console.warn);
    };
    // EventSource gives up for good after an HTTP error, so reconnect by hand.
    source.onerror = () => {
      source?.close();
      feed.connection = "offline";
      changed();
      retry = setTimeout(connect, reconnectMs);
    };
  };
  const start = () => {
    takeToken();
    connect();
  };

  document.addEventListener("visibilitychange", connect);
  addEventListener("hashchange", start);
  start();
}

/** Moves the token out of the address bar, where a screenshot or a bookmark would keep it. */
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", encodeURIComponent(token));
    history.replaceState(null, "", location.pathname);
  }
  feed.token = sessionStorage.getItem("token") ? "held" : "missing";
}

/** @param {Status} status */
function accept(status) {
  const restarted = status.started !== feed.status?.started;
  feed.excerpts = restarted ? [] : feed.excerpts.filter(({ id }) => id >= status.recent[0]?.id);
  feed.status = status;
  feed.connection = "live";
}

/** @returns {Promise<void>} */
async function fetchExcerpts() {
  const newestHeld = () => feed.excerpts.at(-1)?.id ?? 0;
  if (feed.token !== "held" || newestHeld() >= (feed.status?.recent.at(-1)?.id ?? 0)) return;

  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`excerpts?after=${newestHeld()}`, { headers });
  if (response.status === 403) {
    feed.token = "refused";
    return;
  }
  /** @type {import("./trips.js").Excerpt[]} */
  const excerpts = await response.json();
  // Another fetch may have overtaken this one.
  feed.excerpts.push(...excerpts.filter(({ id }) => id > newestHeld()));
}

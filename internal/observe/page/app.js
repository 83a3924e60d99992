// @ts-check
import { drawChart } from "./chart.js";
import { all, byId, setText } from "./dom.js";
import { feed, setToken, watch } from "./feed.js";
import { clock, count, explain, text } from "./language.js";
import { drawStories, needsAttention } from "./stories.js";

const root = document.documentElement;
const tokenField = /** @type {HTMLInputElement} */ (byId("token"));
const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {import("./chart.js").Span} */
let span = "hour";
let filter = "all";

/** @returns {"light" | "dark"} */
function otherTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : systemDark.matches;
  return dark ? "light" : "dark";
}

function draw() {
  root.lang = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  for (const node of all("[data-text]")) setText(node, text(node.dataset.text ?? ""));
  setText(byId("theme"), text(`theme.${otherTheme()}`));

  const { status } = feed;
  const unused = status?.requests === 0 && status.open === 0 && status.stories.length === 0;
  drawState(unused);
  if (!status) return;

  setText(byId("version"), status.version);
  byId("reload-failed").hidden = !status.reloadFailed;
  byId("setup").hidden = !unused;
  const baseURL = status.baseURL || location.origin;
  setText(byId("command-sh"), `export DEEPSEEK_BASE_URL=${baseURL}`);
  setText(byId("command-ps"), `$env:DEEPSEEK_BASE_URL = "${baseURL}"`);
  drawFigures(status);
  drawList(status);
}

/** @param {boolean} unused */
function drawState(unused) {
  const { connection, status } = feed;
  if (!status || connection !== "live") return setState(connection, text(`state.${connection}`), text(`state.${connection}.detail`));
  if (status.outage) {
    const { requests, latest } = status.outage;
    const { cause, advice } = explain(latest);
    return setState("failing", text(requests > 1 ? "state.failing" : "state.failing.one", count(requests)), text("state.failing.detail", cause, advice));
  }
  const state = unused && status.mode === "enforce" ? "waiting" : status.mode;
  setState(state, text(`state.${state}`), text(`state.${state}.detail`, clock(status.started, { month: "short", day: "numeric" })));
}

/**
 * @param {string} state
 * @param {string} headline
 * @param {string} detail
 */
function setState(state, headline, detail) {
  byId("state").className = state;
  setText(byId("headline"), headline);
  setText(byId("detail"), detail);
}

/** @param {import("./feed.js").Status} status */
function drawFigures(status) {
  byId("figures").hidden = false;
  for (const node of all("[data-count]")) {
    const n = Reflect.get(status, node.dataset.count ?? "");
    setText(node, count(n));
    node.classList.toggle("zero", n === 0);
  }
  for (const button of all("[data-span]")) button.ariaPressed = String(button.dataset.span === span);
  drawChart(status.minutes, status.now, span);
}

/** @param {import("./feed.js").Status} status */
function drawList({ stories, tokenVariable }) {
  const unanswered = stories.filter(needsAttention);
  const shown = filter === "all" ? stories : unanswered;
  for (const button of all("[data-filter]")) {
    setText(button, text(`filter.${button.dataset.filter}`, count(unanswered.length)));
    button.ariaPressed = String(button.dataset.filter === filter);
  }
  byId("filter").hidden = stories.length === 0;
  byId("no-stories").hidden = stories.length > 0;
  byId("lock").hidden = feed.token !== "held";
  byId("unlock").hidden = stories.length === 0 || feed.token === "held";
  setText(byId("locked"), feed.token === "held" ? "" : text(`token.${feed.token}`, tokenVariable));
  tokenField.ariaLabel = tokenField.placeholder = text("token");
  drawStories(shown, feed.privates);
}

/**
 * Listens on the document, since rows come and go.
 * @param {string} selector
 * @param {(button: HTMLElement) => void | Promise<void>} act
 */
function onClick(selector, act) {
  document.addEventListener("click", async ({ target }) => {
    if (!(target instanceof HTMLElement && target.matches(selector))) return;
    await act(target);
    draw();
  });
}

/** @param {HTMLElement} button */
async function copyCommand(button) {
  const command = /** @type {Element} */ (button.previousElementSibling);
  // Plain HTTP has a clipboard only on localhost. Elsewhere, the selection is ready for Ctrl+C.
  getSelection()?.selectAllChildren(command);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(command.textContent ?? "");
  for (const other of all(".command button")) other.dataset.text = other === button ? "copied" : "copy";
}

onClick("#language", () => localStorage.setItem("language", root.lang === "en" ? "zh-CN" : "en"));
onClick("#theme", () => localStorage.setItem("theme", otherTheme()));
onClick("[data-span]", (button) => { span = button.dataset.span === "day" ? "day" : "hour"; });
onClick("[data-filter]", (button) => { filter = button.dataset.filter ?? "all"; });
onClick(".command button", copyCommand);
onClick("#lock", () => setToken(""));
byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(encodeURIComponent(tokenField.value.trim()));
  tokenField.value = "";
});
systemDark.addEventListener("change", draw);
watch(draw);

// @ts-check
import { drawChart } from "./chart.js";
import { all, byId, setText } from "./dom.js";
import { feed, watch } from "./feed.js";
import { clock, count, text } from "./strings.js";
import { drawTrips } from "./trips.js";

const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {import("./chart.js").Span} */
let span = "hour";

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
  const unused = status?.requests === 0 && status.open === 0 && status.recent.length === 0;
  drawState(unused);
  if (!status) return;

  setText(byId("version"), status.version);
  byId("reload-failed").hidden = !status.reloadFailed;
  byId("setup").hidden = !unused;
  const baseURL = status.baseURL || location.origin;
  setText(byId("command-sh"), `export DEEPSEEK_BASE_URL=${baseURL}`);
  setText(byId("command-ps"), `$env:DEEPSEEK_BASE_URL = "${baseURL}"`);
  drawFigures(status);
}

/** @param {boolean} unused */
function drawState(unused) {
  const { connection, status } = feed;
  /** @type {string} */
  let state = connection;
  if (status && connection === "live") state = unused && status.mode === "enforce" ? "waiting" : status.mode;

  byId("state").className = state;
  setText(byId("headline"), text(`state.${state}`));
  const since = status ? clock(status.started, { month: "short", day: "numeric" }) : "";
  setText(byId("detail"), text(`state.${state}.detail`, since));
}

/** @param {import("./feed.js").Status} status */
function drawFigures(status) {
  byId("figures").hidden = false;
  for (const node of all("[data-count]")) setText(node, count(Reflect.get(status, node.dataset.count ?? "")));
  for (const button of all("[data-span]")) button.ariaPressed = String(button.dataset.span === span);
  drawChart(status.minutes, status.now, span);

  byId("no-trips").hidden = status.recent.length > 0;
  byId("locked").hidden = status.recent.length === 0 || feed.token === "held";
  setText(byId("locked"), feed.token === "held" ? "" : text(`token.${feed.token}`));
  drawTrips(status.recent, feed.excerpts);
}

/**
 * @param {string} selector
 * @param {(button: HTMLElement) => void | Promise<void>} act
 */
function onClick(selector, act) {
  for (const button of all(selector)) {
    button.addEventListener("click", async () => {
      await act(button);
      draw();
    });
  }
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
onClick(".command button", copyCommand);
systemDark.addEventListener("change", draw);
watch(draw);
draw();

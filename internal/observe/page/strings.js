// @ts-check

/** @type {Record<string, [english: string, chinese: string]>} */
const strings = {
  otherLanguage: ["中文", "English"],
  "theme.dark": ["Dark", "深色"],
  "theme.light": ["Light", "浅色"],

  "state.connecting": ["Connecting", "正在连接"],
  "state.connecting.detail": ["Asking loopproxy for its status.", "正在读取 loopproxy 的状态。"],
  "state.offline": ["Not connected", "连接已断开"],
  "state.offline.detail": [
    "loopproxy has stopped or cannot be reached, so these figures may be old. Trying again.",
    "loopproxy 已停止或无法访问，以下数据可能已过时。正在重连。",
  ],
  "state.waiting": ["Waiting for the first request", "等待第一个请求"],
  "state.waiting.detail": ["loopproxy is running, but no client has used it yet.", "loopproxy 正在运行，但还没有客户端使用它。"],
  "state.enforce": ["Guarding", "防护中"],
  "state.enforce.detail": ["Loops are cut as they appear. Running since {0}.", "出现循环即截断。启动于 {0}。"],
  "state.observe": ["Observing only", "仅观察"],
  "state.observe.detail": ["Loops are recorded, but nothing is cut. Running since {0}.", "只记录循环，不做截断。启动于 {0}。"],
  "state.off": ["Guard is off", "防护已关闭"],
  "state.off.detail": ["Requests pass through and loops are not cut. Running since {0}.", "请求直接转发，不截断循环。启动于 {0}。"],
  reloadFailed: [
    "The last change to the configuration was refused, and the old one is still in force. The log says why.",
    "最近一次配置修改被拒绝，仍在使用旧配置。原因见日志。",
  ],

  setupTitle: ["Point your client here", "让客户端连到这里"],
  setupBody: ["Paste this line into a terminal, then start DSH from that terminal.", "把这一行粘贴到终端，再从同一个终端启动 DSH。"],
  setupOthers: ["In any other client, use this address as the base URL. Your API key stays the same.", "其他客户端把 base URL 改成这个地址即可，API key 不用改。"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],

  open: ["Open streams", "进行中的流"],
  requests: ["Requests", "请求"],
  trips: ["Trips", "熔断"],
  recovered: ["Recovered", "已恢复"],
  scrubs: ["History scrubs", "历史清理"],
  savedTokens: ["Tokens saved (est.)", "节省 token（估算）"],
  stepLoops: ["Loops across steps", "跨步骤循环"],
  unguarded: ["Relayed unguarded", "未经防护转发"],
  upstreamErrors: ["Upstream errors", "上游错误"],

  chartTitle: ["Trips over time", "熔断趋势"],
  chartSummary: ["Trips in the last {0}: {1}", "最近 {0}熔断 {1} 次"],
  "span.hour": ["1 hour", "1 小时"],
  "span.day": ["24 hours", "24 小时"],
  "action.retried": ["Retried", "已重试"],
  "action.ended": ["Ended", "已终止"],
  "action.observed": ["Observed", "仅观察"],

  recentTitle: ["Recent trips", "最近的熔断"],
  noTrips: ["None so far. When a loop is cut, it appears here at once.", "暂无记录。循环被截断后会立即显示在这里。"],
  "token.missing": [
    "Excerpts are hidden. To see them, open the link that loopproxy prints when it starts in a terminal.",
    "摘录已隐藏。如需查看，请打开 loopproxy 在终端启动时打印的链接。",
  ],
  "token.refused": [
    "This link's token is not valid. It changes at each start: open the newest link to see excerpts.",
    "此链接的令牌无效。令牌在每次启动时更换，请打开最新的链接查看摘录。",
  ],
  position: ["{0}, at character {1}", "{0}，第 {1} 个字符"],
  attempt: ["Attempt {0}", "第 {0} 次尝试"],
  dropped: ["{0} characters kept from the client", "拦下 {0} 个字符"],
  conversation: ["Conversation: {0}", "会话：{0}"],
  "channel.reasoning": ["Reasoning", "思考过程"],
  "channel.text": ["Answer", "回答正文"],
  "channel.tool_args": ["Tool arguments", "工具参数"],

  "outcome.retried": ["Retrying", "正在重试"],
  "outcome.recovered": ["Recovered", "已恢复"],
  "outcome.looped": ["Retry looped too", "重试后仍循环"],
  "outcome.failed": ["Retry failed", "重试失败"],
  "outcome.ended": ["Answer ended", "回答已终止"],
  "outcome.observed": ["Observed, not cut", "仅观察，未截断"],
  "level.0": ["Retry: the same request", "重试方式：原样重发"],
  "level.1": ["Retry: a nudge (L1)", "重试方式：追加提示（L1）"],
  "level.2": ["Retry: lower effort or the fallback (L2)", "重试方式：降低思考强度或改用备用模型（L2）"],
  "level.3": ["Retry: a clean context (L3)", "重试方式：干净上下文（L3）"],

  "tight-period-loop": ["A short phrase, over and over", "短语不断重复"],
  "char-collapse-loop": ["Collapsed into a few characters", "退化为少数几个字符"],
  "sentence-recycle": ["The same sentences, reshuffled", "同一批句子反复出现"],
  "gram-recycle": ["A long passage, going in circles", "长段落来回打转"],
  "sparse-repeat": ["A filler crowding out the text", "口头禅淹没了正文"],
  "counter-loop": ["Only a number changes", "只有数字在变"],
  "token-leak": ["Special tokens leaked into the text", "特殊 token 泄漏到正文"],
  "degenerate-loop": ["The text repeats", "文本重复"],
  "thinking-only-timeout": ["Thinking made no progress", "思考长时间没有进展"],
  "thinking-volume": ["Thinking passed its limit", "思考量超过上限"],
  "hard-cap": ["Output passed the hard cap", "输出超过硬上限"],
};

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

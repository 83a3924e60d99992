// @ts-check

/**
 * The cause of each failure, and what to do about it.
 * @type {Record<string, [english: string, chinese: string]>}
 */
export const failures = {
  "failure.connect": ["The upstream cannot be reached", "无法连接上游"],
  "failure.connect.advice": [
    "Check the upstream setting, that its server runs, and the network. “loopproxy doctor” tests it.",
    "请检查 upstream 设置、上游服务是否在运行以及网络。可用“loopproxy doctor”测试。",
  ],
  "failure.status.401": ["The upstream refused the API key ({0})", "上游拒绝了 API key（{0}）"],
  "failure.status.401.advice": [
    "Check the client's key, or the route's key_env, and that it is one for this upstream.",
    "请检查客户端的 key 或路由的 key_env，并确认它属于这个上游。",
  ],
  "failure.status.402": ["The account is out of credit ({0})", "账户余额不足（{0}）"],
  "failure.status.402.advice": [
    "Top up the account at the provider.",
    "请到服务商处充值。",
  ],
  "failure.status.403": ["The upstream denied access ({0})", "上游拒绝访问（{0}）"],
  "failure.status.403.advice": [
    "Check that the key may use this model from this network.",
    "请确认这个 key 可以从当前网络使用该模型。",
  ],
  "failure.status.404": ["The upstream has no such model or path ({0})", "上游没有这个模型或路径（{0}）"],
  "failure.status.404.advice": [
    "Check the model's name, and the base path in the upstream setting.",
    "请检查模型名称，以及 upstream 设置中的路径。",
  ],
  "failure.status.429": ["The upstream is limiting the rate ({0})", "上游正在限流（{0}）"],
  "failure.status.429.advice": [
    "Wait a little, or run fewer agents at once.",
    "请稍等片刻，或减少同时运行的智能体。",
  ],
  "failure.status.5xx": ["The upstream has a server error ({0})", "上游服务器出错（{0}）"],
  "failure.status.5xx.advice": [
    "The fault is at the provider or a gateway. Try again later.",
    "问题出在服务商或网关，请稍后再试。",
  ],
  "failure.status": ["The upstream rejected the request ({0})", "上游拒绝了请求（{0}）"],
  "failure.status.advice": [
    "Look at the error that the client shows. A history that is too long is a common cause.",
    "请查看客户端显示的错误。常见原因是历史过长。",
  ],
  "failure.reset": ["The upstream's connection broke", "上游连接中断"],
  "failure.reset.advice": [
    "Try again. If it keeps happening, check the network and any gateway's timeouts.",
    "请重试。如果反复出现，请检查网络和网关的超时设置。",
  ],
  "failure.stall": ["The upstream did not answer in time", "上游未能及时响应"],
  "failure.stall.advice": [
    "Try again. A slow model may need a longer limits.upstream_timeout or recovery.first_event_timeout.",
    "请重试。较慢的模型可能需要调大 limits.upstream_timeout 或 recovery.first_event_timeout。",
  ],
  "failure.in_band": ["The upstream sent an error in its answer", "上游在回答中返回了错误"],
  "failure.in_band.advice": [
    "Look at the error that the client shows, and try again.",
    "请查看客户端显示的错误，然后重试。",
  ],
  "failure.unfinished": ["The upstream's answer stopped short", "上游的回答没有写完"],
  "failure.unfinished.advice": [
    "Try again. If it keeps happening, check any gateway on the way.",
    "请重试。如果反复出现，请检查途经的网关。",
  ],
  "failure.refused.too_large": ["The request is too large for loopproxy", "请求超出了 loopproxy 的大小上限"],
  "failure.refused.too_large.advice": [
    "Compact the conversation, or raise limits.request_bytes.",
    "请压缩会话，或调大 limits.request_bytes。",
  ],
  "failure.refused.memory": ["loopproxy had no memory left for the request", "loopproxy 没有足够的内存处理请求"],
  "failure.refused.memory.advice": [
    "Try again. If it keeps happening, give it more memory or add a replica.",
    "请重试。如果反复出现，请增加内存或副本。",
  ],
  "failure.refused.slow_client": ["The client stopped sending or reading", "客户端停止了发送或读取"],
  "failure.refused.slow_client.advice": [
    "Check the client's connection, or raise limits.client_timeout.",
    "请检查客户端的连接，或调大 limits.client_timeout。",
  ],
  "failure.refused.bad_request": ["loopproxy could not accept the request", "loopproxy 无法接受这个请求"],
  "failure.refused.bad_request.advice": [
    "The error that the client shows names the cause.",
    "客户端显示的错误里写明了原因。",
  ],
  "failure.refused.foreign_page": ["A web page tried to use a key of loopproxy's", "有网页试图使用 loopproxy 持有的 key"],
  "failure.refused.foreign_page.advice": [
    "Routes with a key of their own serve programs only. Nothing was sent upstream.",
    "自带 key 的路由只接受程序的请求。没有任何内容发往上游。",
  ],
  "failure.other": ["The request failed", "请求失败"],
  "failure.other.advice": [
    "Look up the request's id in the log.",
    "请在日志中查找这个请求的 ID。",
  ],
};

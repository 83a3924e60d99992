// A minimal agent on the official Node SDKs, with their default retries.
// Usage: node sdk-agent.mjs chat|responses|messages streamed|whole BASE_URL PROMPT...
// Each prompt is one turn. Answers go to stdout; an SDK error ends the program with status 1.
import { execSync } from "node:child_process";

/** @typedef {{ id: string, command: string }} Call */
/** @typedef {{ text: string, calls: Call[], answer: (call: Call, output: string) => object }} Step */

const [dialect, delivery, baseURL, ...prompts] = process.argv.slice(2);
const streamed = delivery === "streamed";
const options = { baseURL, apiKey: "sk-made-up" };
const model = "deepseek-flash";
const schema = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };

/** @type {object[]} */
const history = [];

/** @returns {Promise<Step>} */
async function chat() {
  const { OpenAI } = await import("openai");
  const api = new OpenAI(options).chat.completions;
  const request = { model, messages: history, tools: [{ type: "function", function: { name: "bash", parameters: schema } }] };
  let message;
  if (streamed) {
    // The SDK keeps only the last reasoning delta, and DeepSeek wants them all back.
    let reasoning = "";
    const stream = api.stream(request).on("chunk", (chunk) => {
      reasoning += chunk.choices[0]?.delta.reasoning_content ?? "";
    });
    message = { ...(await stream.finalMessage()), reasoning_content: reasoning };
  } else {
    message = (await api.create(request)).choices[0].message;
  }
  history.push(message);
  return {
    text: message.content ?? "",
    calls: (message.tool_calls ?? []).map((call) => ({ id: call.id, ...JSON.parse(call.function.arguments) })),
    answer: (call, output) => ({ role: "tool", tool_call_id: call.id, content: output }),
  };
}

/** @returns {Promise<Step>} */
async function responses() {
  const { OpenAI } = await import("openai");
  const api = new OpenAI(options).responses;
  const request = { model, input: history, tools: [{ type: "function", name: "bash", parameters: schema }] };
  const response = await (streamed ? api.stream(request).finalResponse() : api.create(request));
  // The SDK resolves whatever the status is.
  if (response.status !== "completed") {
    throw new Error(`${response.status}: ${JSON.stringify(response.error ?? response.incomplete_details)}`);
  }
  history.push(...response.output);
  return {
    text: response.output_text,
    calls: response.output
      .filter((item) => item.type === "function_call")
      .map((call) => ({ id: call.call_id, ...JSON.parse(call.arguments) })),
    answer: (call, output) => ({ type: "function_call_output", call_id: call.id, output }),
  };
}

/** @returns {Promise<Step>} */
async function messages() {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const api = new Anthropic(options).messages;
  const request = { model, max_tokens: 16000, messages: history, tools: [{ name: "bash", input_schema: schema }] };
  const { content } = await (streamed ? api.stream(request).finalMessage() : api.create(request));
  history.push({ role: "assistant", content });
  return {
    text: content.map((block) => block.text ?? "").join(""),
    calls: content.filter((block) => block.type === "tool_use").map((call) => ({ id: call.id, ...call.input })),
    answer: (call, output) => ({ role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: output }] }),
  };
}

/** @param {string} prompt */
async function turn(prompt) {
  history.push({ role: "user", content: prompt });
  for (;;) {
    const step = await { chat, responses, messages }[dialect]();
    if (step.text) console.log(step.text);
    if (step.calls.length === 0) return;
    for (const call of step.calls) history.push(step.answer(call, execSync(call.command, { encoding: "utf8" })));
  }
}

try {
  for (const prompt of prompts) await turn(prompt);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

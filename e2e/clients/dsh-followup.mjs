// A DSH plugin. Headless DSH takes one prompt and exits; this types a second one.
import { createUserMessage } from "@deepseek-ai/dsh-llm";

export const name = "e2e-followup";

/**
 * @param {import("@deepseek-ai/cordis").Context} ctx
 * @param {{ text: string }} config
 */
export function apply(ctx, { text }) {
  const stop = ctx.on("agent/status", ({ agent, status }) => {
    if (status !== "idle") return;
    stop();
    agent.followup(createUserMessage({ content: [{ type: "text", text }], source: { kind: "user" } }));
  });
}

"""Makes calls with the official SDKs: one JSON call on each line in, one JSON outcome on each line out."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import anthropic
import openai
from anthropic.types import Message
from openai.types.chat import ChatCompletion
from openai.types.responses import Response, ResponseCompletedEvent, ResponseFailedEvent, ResponseIncompleteEvent

TIMEOUT_SECONDS = 900


@dataclass
class Call:
    origin: str
    dialect: str
    mode: Literal["body", "stream", "helper"]
    model: str
    system: str
    prompt: str
    max_tokens: int


@dataclass
class Outcome:
    text: str = ""
    finish: str | None = None
    # An error that the server or the proxy sent, and the SDK understood.
    error: str = ""
    # Any other exception: the SDK could not read what it was sent.
    crash: str = ""


def openai_client(call: Call) -> openai.OpenAI:
    return openai.OpenAI(base_url=f"{call.origin}/v1", api_key="none", max_retries=0, timeout=TIMEOUT_SECONDS)


def chat_outcome(completion: ChatCompletion) -> Outcome:
    choice = completion.choices[0]
    return Outcome(choice.message.content or "", choice.finish_reason)


def chat(call: Call) -> Outcome:
    api = openai_client(call).chat.completions
    request: dict[str, Any] = {
        "model": call.model,
        "temperature": 0,
        "max_tokens": call.max_tokens,
        "messages": [{"role": "system", "content": call.system}, {"role": "user", "content": call.prompt}],
    }
    if call.mode == "body":
        return chat_outcome(api.create(**request))
    if call.mode == "helper":
        with api.stream(**request) as stream:
            # get_final_completion would raise at the token limit, which is an ending like any other.
            return chat_outcome(stream.until_done().current_completion_snapshot)
    outcome = Outcome()
    for chunk in api.create(stream=True, **request):
        for choice in chunk.choices:
            outcome.text += choice.delta.content or ""
            outcome.finish = choice.finish_reason or outcome.finish
    return outcome


def messages_outcome(message: Message) -> Outcome:
    return Outcome("".join(block.text for block in message.content if block.type == "text"), message.stop_reason)


def messages(call: Call) -> Outcome:
    api = anthropic.Anthropic(base_url=call.origin, api_key="none", max_retries=0, timeout=TIMEOUT_SECONDS).messages
    request: dict[str, Any] = {
        "model": call.model,
        "extra_body": {"temperature": 0},
        "max_tokens": call.max_tokens,
        "system": call.system,
        "messages": [{"role": "user", "content": call.prompt}],
    }
    if call.mode == "body":
        return messages_outcome(api.create(**request))
    if call.mode == "helper":
        with api.stream(**request) as stream:
            return messages_outcome(stream.get_final_message())
    outcome = Outcome()
    for event in api.create(stream=True, **request):
        if event.type == "content_block_delta" and event.delta.type == "text_delta":
            outcome.text += event.delta.text
        elif event.type == "message_delta":
            outcome.finish = event.delta.stop_reason
    return outcome


def responses_outcome(response: Response) -> Outcome:
    return Outcome(response.output_text, response.status)


def responses(call: Call) -> Outcome:
    api = openai_client(call).responses
    request: dict[str, Any] = {
        "model": call.model,
        "temperature": 0,
        "max_output_tokens": call.max_tokens,
        "instructions": call.system,
        "input": call.prompt,
    }
    if call.mode == "body":
        return responses_outcome(api.create(**request))
    with api.stream(**request) if call.mode == "helper" else api.create(stream=True, **request) as stream:
        last = list(stream)[-1]
    if isinstance(last, ResponseCompletedEvent | ResponseIncompleteEvent):
        return responses_outcome(last.response)
    if isinstance(last, ResponseFailedEvent):
        return Outcome(error=repr(last.response.error))
    return Outcome(crash=f"the stream ended with {last.type}")


DIALECTS: dict[str, Callable[[Call], Outcome]] = {"chat": chat, "messages": messages, "responses": responses}


def make(call: Call) -> Outcome:
    try:
        return DIALECTS[call.dialect](call)
    except (openai.APIConnectionError, anthropic.APIConnectionError) as error:
        return Outcome(crash=repr(error))
    except (openai.APIError, anthropic.APIError) as error:
        return Outcome(error=repr(error))
    except Exception as error:  # noqa: BLE001 - whatever the SDK raises is the result
        return Outcome(crash=repr(error))


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(asdict(make(Call(**json.loads(line))))), flush=True)

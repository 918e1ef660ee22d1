"""Each SDK's chat, aimed at the local provider, and what passes between them."""

from functools import cache

import anthropic
import openai
import pytest

from runtime_bridge.adapters import anthropic as anthropic_adapter
from runtime_bridge.adapters import openai as openai_adapter

SDKS = {
    "openai": (openai_adapter.OpenAIChat, openai.OpenAI, openai.AsyncOpenAI),
    "anthropic": (anthropic_adapter.AnthropicChat, anthropic.Anthropic, anthropic.AsyncAnthropic),
    "responses": (openai_adapter.OpenAIResponses, openai.OpenAI, openai.AsyncOpenAI),
}
each_sdk = pytest.mark.parametrize("sdk", SDKS)
whole_or_streamed = pytest.mark.parametrize("stream", [False, True])


@cache  # making one loads the certificates, which takes longer than a test
def client_of(kind):
    return kind(base_url="http://127.0.0.1", api_key="none", max_retries=0)


def chat_for(provider, sdk, is_async=False, **options):
    client = client_of(SDKS[sdk][1 + is_async]).with_options(base_url=provider.url)
    return SDKS[sdk][0](client, "small", **options)


def sent(request):
    """The system text and the other messages, in any of the three APIs."""
    if "input" in request:
        return request["instructions"], request["input"]
    if "system" in request:
        messages = [each | {"content": unmarked(each["content"])} for each in request["messages"]]
        return "\n\n".join(block["text"] for block in request["system"]), messages
    return request["messages"][0]["content"], request["messages"][1:]


def unmarked(content):
    """Without marks for the cache. To Anthropic, a lone block of text is the same as its text."""
    if isinstance(content, str):
        return content
    blocks = [{k: v for k, v in block.items() if k != "cache_control"} for block in content]
    return blocks[0]["text"] if [block["type"] for block in blocks] == ["text"] else blocks


def said(text, phase=None, identity="msg_1"):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    fields = {"id": identity, "role": "assistant", "status": "completed", "phase": phase}
    return {"type": "message", "content": content, **fields}

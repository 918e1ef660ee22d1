"""The text in a message's content, without its reasoning."""

from typing import Any

from .table import ROLES

# Gemini's and Bedrock's blocks have no `type`: a key says what each holds.
_BLOCK_KEYS = frozenset(
    {
        *("type", "text", "thought", "function_call", "functionCall"),
        *("reasoningContent", "citationsContent", "toolUse", "toolResult"),
    }
)


def text_of(content: Any) -> str | None:
    """The text of a string or of blocks. None if `content` is neither.

    >>> text_of([{"text": "Hm.", "thought": True}, {"text": "OUT{"}, {"text": "n: 1}"}])
    'OUT{n: 1}'
    """
    if isinstance(content, str):
        return content
    if not isinstance(content, list) or not all(isinstance(block, dict) for block in content):
        return None
    if content and all(map(_BLOCK_KEYS.isdisjoint, content)):
        return None
    if any(role_of(block) not in (None, "assistant") for block in content):  # a transcript
        return None
    if len(messages := messages_among(content)) > 1:  # or a closing fence would run into the next
        said = [text_of([each]) for each in messages]
        return None if None in said else "\n".join(filter(None, said))
    texts = [_block_text(block) for block in blocks_of(content)]
    return "".join(texts) if all(isinstance(text, str) for text in texts) else None


def messages_among(content: Any) -> list[dict[str, Any]]:
    """The messages in a Responses body's `output`. Each has its own `status`."""
    items = content if isinstance(content, list) else ()
    return [each for each in items if isinstance(each, dict) and each.get("type") == "message"]


def role_of(message: dict[str, Any]) -> str | None:
    name = message.get("role") or message.get("from")
    return ROLES.get(name.lower(), name.lower()) if isinstance(name, str) else None


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """The blocks, with those of a Responses message or a Bedrock citation in its place."""
    blocks = []
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict):
            outer = block if block.get("type") == "message" else block.get("citationsContent")
            inner = outer.get("content") if isinstance(outer, dict) else [block]
            if isinstance(inner, list):
                blocks += [each for each in inner if isinstance(each, dict)]
    return blocks


def _block_text(block: dict[str, Any]) -> Any:
    if "type" in block:
        return block.get("text") if block["type"] in ("text", "output_text", "input_text") else ""
    return "" if block.get("thought") else block.get("text") or ""

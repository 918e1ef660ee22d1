"""A model's or a tool's text, in a form that a provider takes."""

NO_TEXT = "(no text)"


def sendable(text: str) -> str:
    """A lone surrogate, as in half an emoji or an undecodable file name, can't be encoded."""
    return text.encode(errors="backslashreplace").decode()


def joined(paragraphs: list[str]) -> str:
    return sendable("\n\n".join(paragraphs))


def in_history(reply: str | None) -> str:
    """A reply as later requests show it. Providers refuse a blank message."""
    return sendable(reply) if reply and reply.strip() else NO_TEXT

"""Makes a model's or a tool's text safe to send to a provider."""

NO_TEXT = "(no text)"


def sendable(text: str) -> str:
    """Escapes lone surrogates, such as half an emoji, which can't be encoded as UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def joined(paragraphs: list[str]) -> str:
    return sendable("\n\n".join(paragraphs))


def in_history(reply: str | None) -> str:
    """Returns a reply's text for the history. A blank one, which providers reject, is replaced."""
    return sendable(reply) if reply and reply.strip() else NO_TEXT

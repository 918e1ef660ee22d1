from pydantic import BaseModel

from runtime_bridge import Policy, Turn

#: Replies that a provider would not take back as they are, each with what is sent instead.
UNSENDABLE = [
    (" \n", "(no text)"),
    ("OUT{item: \ud83d}", "OUT{item: \\ud83d}"),
]


def read(path: str, limit: int = 10) -> str:
    """Read a file."""
    return f"text of {path}"


def tap(button: str) -> str:
    return "no change" if button == "dead" else "moved"


def done(answer: str = "") -> str:
    return "recorded"


class Stock(BaseModel):
    item: str
    count: int


TOOLS = [read, tap, done]
ANSWER = '```lndl\nOUT{answer: "fine"}\n```'
INVOKE = (
    '<invoke name="read"><parameter name="path">007</parameter>'
    '<parameter name="limit">3</parameter></invoke>'
)


def block(*lines):
    return "\n".join(["```lndl", *lines, "```"])


def calls(**bodies):
    return block(*(f"<lact {alias}>{body}</lact>" for alias, body in bodies.items()))


def start(policy="lndl-calls", target=None, tools=TOOLS, **overrides):
    return Turn("Go.", tools=tools, target=target, policy=Policy.named(policy, **overrides))


def say(turn, reply, **options):
    turn.next_instruction()
    return turn.receive_reply(reply, **options)


def aliases(step):
    return [call.name for call in step.calls]


class Script:
    """A `chat` that replays its replies, raises those that are exceptions, and keeps requests."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, messages):
        self.requests.append(messages)
        reply = self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return reply

    @property
    def last(self):
        return self.requests[-1][-1]["content"]

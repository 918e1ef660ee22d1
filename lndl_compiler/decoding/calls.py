"""A block that calls tools: numbered `<lact>` tags, each after the tags that hold its texts."""

from typing import Any

from ..schema.document import Document
from ..schema.keywords import Schema
from ..spelling import argument_name
from ..targets.tools import Tool
from .expressions import IMPOSSIBLE, Expression, choice, named, optional, sequence
from .regexes import from_regex
from .style import Style
from .text_tags import with_text_tags
from .values import Values

#: Each of the first calls has its own copy of every tool, with the aliases open to it. Later
#: calls share one, with no tags and the results of these.
_CALLS_WITH_ALIASES = 8
_MOST_COPIES = 15
_PATH = named("path", from_regex(r"^(?:\.[A-Za-z_]\w{0,39}|\[(?:0|[1-9]\d{0,3})\]){0,6}$"))


def calls(tools: list[Tool], style: Style, most: int, chains: bool) -> Expression:
    letter = "r" if style.compact else "c"
    documents = [Document(tool.parameters) for tool in tools]
    steps: list[Expression] = []
    for number in range(1, most + 1):
        if number == 1 or (chains and number <= _CALLS_WITH_ALIASES + 1):
            earlier = choice(*(f"{letter}{each}" for each in range(1, number)))
            results = named("result", sequence(earlier, _PATH))
            signatures = [
                _Signature(tool, Values(document, style, tool.rules is not None, (), results))
                for tool, document in zip(tools, documents, strict=True)
            ]
            plain = named("call", choice(*(signature.plain for signature in signatures)))
        opening = f"<lact {letter}{number}>"
        tagged = signatures if number <= _CALLS_WITH_ALIASES else []
        options = [sequence(opening, plain), *(each.tagged(opening, number) for each in tagged)]
        steps.append(sequence(choice(*options), "</lact>"))
    rest: Expression = IMPOSSIBLE
    for step in reversed(steps):
        rest = named("calls", sequence(step, optional(sequence("\n", rest))))
    return rest


class _Signature:
    def __init__(self, tool: Tool, values: Values) -> None:
        self._name, self._values = tool.name, values
        self._forms = values.forms(values.document.root, tool.name)
        self.plain = named(tool.name, choice(*map(self._call, self._forms)))
        if self.plain == IMPOSSIBLE:
            raise ValueError(f"no call can give {tool.name!r} its required arguments")

    def tagged(self, opening: str, number: int) -> Expression:
        """The call after one or more tags, whose aliases end in its number."""

        def write(form: Schema) -> Expression:
            return IMPOSSIBLE if form in self._forms else sequence(opening, self._call(form))

        return choice(
            *(
                with_text_tags(self._values, form, self._name, write, _MOST_COPIES, str(number))
                for form in self._forms
            )
        )

    def _call(self, form: Schema) -> Expression:
        def argument(name: str, member: Any, required: bool) -> Expression:
            value = self._values.literal(member, f"{self._name}.{name}", 0)
            return sequence(argument_name(name), "=", value)

        arguments = self._values.entries({"properties": {}} | form, self._name, 0, argument)
        return sequence(f"{self._name}(", arguments, ")")

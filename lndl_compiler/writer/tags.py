"""The `<lvar>` tags of one reply, each with an alias of its own."""

from collections import Counter
from collections.abc import Iterable

from ..syntax.literals import KEYWORDS


class Tags:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.lines: list[str] = []
        self.aliases = set(taken)
        self._counts: Counter[str] = Counter()

    def new_alias(self, stem: str) -> str:
        """`desc`, then `desc2`, `desc3` and so on."""
        alias = stem
        while alias in self.aliases or alias.lower() in KEYWORDS:
            self._counts[stem] += 1
            alias = f"{stem}{self._counts[stem] + 1}"
        self.aliases.add(alias)
        return alias

    def declare(self, path: str, body: str) -> str:
        """Add a tag for `Model.field` or `field`, and give its alias."""
        alias = self.new_alias(path.rpartition(".")[2])
        header = f"{path} {alias}" if "." in path else alias
        self.lines.append(f"<lvar {header}>{body}</lvar>")
        return alias

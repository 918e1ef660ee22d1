"""Extracts each parameter's description from a docstring, and keeps every other line."""

import re
from collections.abc import Collection, Mapping
from inspect import cleandoc

_TITLE = re.compile(
    r"[#* ]*((keyword|other|optional|required) )?(args|arguments|parameters|params|kwargs)[:*]*",
    re.IGNORECASE,
)
_UNDERLINE = re.compile(r"-{3,}|={3,}")
_NAME = r"[*`\\]*\w+[*`]*"
_NAMES = rf"(?P<names>{_NAME}(?:, ?{_NAME})*)"
#: Matches Sphinx's `:param int id: text` and Epydoc's `@type id: int`, in any section.
_FIELD = re.compile(
    r"[:@](?:param|parameter|arg|argument|key|keyword|kwarg|kwparam|(?P<is_type>type)) +"
    rf"(?:(?P<type>[^:]*[^:, ]) +)??{_NAMES} *:(?P<text>.*)"
)
#: Matches a Google-style entry, `id (int): text`, with or without a bullet.
_ENTRY = re.compile(rf"(?:[-*+] +)?{_NAMES} *(?:\((?P<type>.*?)\) *)?(?::| --? |$)(?P<text>.*)")
#: Matches the start of a line that can't continue the sentence on the line above.
_NEW_START = re.compile(r"[-*+] |[:@#>]|\.\. |[^:]*:( |$)")
_WORDS_OF_ANY_TYPE = {"optional", "default", "or", "of"}


def without_parameters(
    docstring: str, shown: Mapping[str, str], hidden: Collection[str] = ()
) -> tuple[str, dict[str, str]]:
    """Returns the docstring without its parameter entries, and each parameter's description.

    `shown` maps names to their signature text. Entries for `hidden` parameters are dropped.

    >>> without_parameters("Find.\\n\\nArgs:\\n    id (int): Whose.\\n\\nSlow.", {"id": "id: int"})
    ('Find.\\n\\nSlow.', {'id': 'Whose.'})
    """
    lines = [*map(str.rstrip, docstring.splitlines()), ""]
    rest, described = list[str](), dict[str, list[str]]()
    # `title` is the parameter section's heading, held back until a line under it is kept.
    # `level` is the indent of that section's entries, or None outside such a section.
    title, level, is_numpy, at = list[str](), None, False, 0
    while at < len(lines) - 1:
        line, text = lines[at], lines[at].strip()
        is_underlined = bool(text and _UNDERLINE.fullmatch(lines[at + 1].strip()))
        if _TITLE.fullmatch(text):
            title, is_numpy = lines[at : at + 1 + is_underlined], is_underlined
            at += len(title)
            level = _indent(next(filter(None, lines[at:]), ""))
            continue
        if level is not None and text and (is_underlined or _indent(line) < level):
            title, level = [], None
        field = _FIELD.fullmatch(text)
        entry = field or (None if level is None else _ENTRY.fullmatch(text))
        names = re.findall(r"\w+", entry["names"]) if entry else []
        is_nested = not field and _indent(line) != level
        if entry and any(name in hidden or (name in shown and not is_nested) for name in names):
            end = _end_of_entry(lines, at, may_be_flush=bool(field) or not is_numpy)
            kind, said = _kind_and_text(entry, lines[at + 1 : end], is_numpy and not field)
            for name in (name for name in names if name not in hidden):
                is_news = _words(kind) - _words(shown.get(name, "")) - _WORDS_OF_ANY_TYPE
                texts = list(filter(None, [said, f"({kind})" if is_news else ""]))
                if name in shown:
                    described.setdefault(name, []).extend(texts)
                else:
                    rest += [*title, f"{' ' * _indent(line)}{name}: {' '.join(texts)}"]
                    title = []
            at = end
            continue
        if not is_numpy and level == _indent(line) == 0 and text.endswith((":", ":**")):
            title, level = [], None  # a new heading ends a section whose entries aren't indented
        if text:
            rest, title = [*rest, *title, line], []
        elif rest and rest[-1]:
            rest.append("")
        at += 1
    return "\n".join(rest).strip(), {name: " ".join(texts) for name, texts in described.items()}


def _end_of_entry(lines: list[str], start: int, may_be_flush: bool) -> int:
    """Finds an entry's end, past any lines that are indented further or continue its sentence."""
    end, level = start + 1, _indent(lines[start])
    for at in range(start + 1, len(lines) - 1):
        if text := lines[at].strip():
            goes_on = may_be_flush and at == end and _indent(lines[at]) == level
            is_new = _NEW_START.match(text) or _ENTRY.fullmatch(text)
            if _indent(lines[at]) <= level and (is_new or not goes_on):
                break
            end = at + 1
    return end


def _kind_and_text(entry: re.Match[str], below: list[str], is_numpy: bool) -> tuple[str, str]:
    kind, first = entry["type"] or "", entry["text"].strip()
    if is_numpy and below and not kind:  # NumPy style puts the type after the colon
        kind, first = first, ""
    text = cleandoc("\n".join([first, *below]))
    return (text, "") if entry.groupdict().get("is_type") else (kind, text)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))

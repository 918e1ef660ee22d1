"""Text as prose, as a tag's body and inside quotes. None of it can end its place early."""

import json

from .expressions import (
    Characters,
    Expression,
    between,
    choice,
    named,
    one_of,
    optional,
    repeat,
    sequence,
)

_PRINTABLE = ~(between("\x00", "\x1f") | one_of("\x7f"))
_TEXT = _PRINTABLE | one_of("\n\t")
_ESCAPED = '"\\\n\t\r'

_DAY = "(?:0[1-9]|1\\d|2[0-8])"
_LEAP_YEAR = "(?:[12]\\d(?:0[48]|[2468][048]|[13579][26])|2000)"
_DATE = (
    f"(?:[12]\\d{{3}}-(?:(?:0[1-9]|1[0-2])-{_DAY}|(?:0[13-9]|1[0-2])-(?:29|30)"
    f"|(?:0[13578]|1[02])-31)|{_LEAP_YEAR}-02-29)"
)
_MINUTE = "(?:[01]\\d|2[0-3]):[0-5]\\d"
_TIME = f"{_MINUTE}:[0-5]\\d(?:\\.\\d{{1,6}})?"
_OFFSET = f"(?:Z|[+-]{_MINUTE})"
_HEX = "[0-9a-f]"
_BYTE = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"


def _words(character: str, joint: str, longest: int) -> str:
    """Up to five joined words, of at most `longest` characters in all."""
    words = {count: f"{character}{{1,{(longest + 1) // count - 1}}}" for count in range(1, 6)}
    return "(?:{})".format("|".join(joint.join([word] * count) for count, word in words.items()))


_MAILBOX = _words("\\w", "[.+-]", 64)
_HOST = f"(?:{_words('[a-z0-9]', '-', 43)}\\.){{1,4}}[a-z]{{2,12}}"
FORMATS = {
    "date": _DATE,
    "time": f"{_TIME}{_OFFSET}",
    "date-time": f"{_DATE}T{_TIME}{_OFFSET}",
    "duration": "P(?:\\d{1,5}D|(?:\\d{1,5}D)?T(?:\\d{1,4}H(?:\\d\\d?M)?|\\d{1,4}M|\\d{1,6}S))",
    "uuid": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
    "uuid4": f"{_HEX}{{8}}-{_HEX}{{4}}-4{_HEX}{{3}}-[89ab]{_HEX}{{3}}-{_HEX}{{12}}",
    "ipv4": f"{_BYTE}(?:\\.{_BYTE}){{3}}",
    "email": f"{_MAILBOX}@{_HOST}",
}
#: pydantic also takes a time with no offset, which JSON Schema's formats refuse.
PYTHON_FORMATS = FORMATS | {name: f"{FORMATS[name]}?" for name in ("time", "date-time")}


def _but(characters: str) -> Characters:
    return _TEXT - one_of(f"<{characters}")


def in_quotes(characters: Characters) -> Expression:
    """One character of a string, with an escape where it needs one."""
    escapes = (json.dumps(each)[1:-1] for each in _ESCAPED if each in characters)
    plain = characters - ~_PRINTABLE - one_of(_ESCAPED)
    if len(plain.ranges) == 1 and plain.ranges[0][0] == plain.ranges[0][1]:
        return choice(chr(plain.ranges[0][0]), *escapes)
    return choice(plain, *escapes)


STRING_CHARACTER = named("character", in_quotes(~Characters(())))
#: Without these, prose can open no fence, tag, reasoning section or OUT.
PROSE_CHARACTER = _TEXT - one_of("`~<[{◁")

# After `<`, what shows that it starts neither one of LNDL's own tags nor a CDATA section.
_AFTER_L = choice(_but("vVaA"), sequence(one_of("aA"), _but("cC")))
_HARMLESS = choice(
    _but("lL/!"),
    sequence("!", _but("[")),
    sequence("/", _but("lL")),
    sequence(optional("/"), one_of("lL"), _AFTER_L),
)
BODY_CHARACTER = named("body-character", choice(_but(""), sequence(repeat("<", 1, 3), _HARMLESS)))

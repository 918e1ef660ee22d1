"""Takes what a docstring says of each parameter out of its text."""

import re
from contextlib import suppress

# The library drops the sections that it doesn't know, so it is given one at a time. NumPy's start
# at an underlined title, and Google's and Sphinx's at any line that is not indented.
_UNDERLINED = re.compile(r"^(?=.+\n-{3,}$)", re.MULTILINE)
_FLUSH_LEFT = re.compile(r"^(?=\S)", re.MULTILINE)


def without_parameters(docstring: str) -> tuple[str, dict[str, str]]:
    """The rest of the text, and each parameter's description.

    >>> without_parameters("Find.\\n\\nArgs:\\n    id: Whose.\\n\\nNote:\\n    Slow.")
    ('Find.\\n\\nNote:\\n    Slow.', {'id': 'Whose.'})
    """
    rest, described = "", dict[str, str]()
    for section in (_UNDERLINED if _UNDERLINED.search(docstring) else _FLUSH_LEFT).split(docstring):
        if found := "\n" in docstring and _parameters_in(section):
            described |= found
        else:
            rest += section
    return rest.strip(), described


def _parameters_in(section: str) -> dict[str, str]:
    """Nothing, unless that is all that the section holds."""
    from docstring_parser import ParseError, parse  # only when used, to keep start-up short

    with suppress(ParseError):
        parsed = parse(f"\n{section}")
        given = [each for each in parsed.params if each.args[0] != "attribute"]
        if not parsed.description and len(given) == len(parsed.meta):
            return {each.arg_name: each.description or "" for each in given}
    return {}

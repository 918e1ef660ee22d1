"""A terminal that is added to the grammar must reach each place that lists terminals."""

from lndl_compiler import Compiler, TokenType
from lndl_compiler.syntax.grammar import bare_scalars, lark_parser

#: An example of each scalar that OUT takes without quotes, and its value.
BARE_SCALARS = {"NUMBER": ("-12.5", -12.5), "WORD": ("true", True)}
#: `readable_tokens` splits the first two, and joins the others into a KEY.
NEVER_A_TOKEN = {"TAGS", "LITERAL_OUT", "TABLE_OPEN", "COLUMNS_OPEN", "COLUMN", "PAREN_CLOSE"}


def terminals_under(start):
    rules, found = [start], set()
    for name in rules:
        for rule in (each for each in lark_parser().rules if each.origin.name == name):
            found |= {symbol.name for symbol in rule.expansion if symbol.is_term}
            rules += {symbol.name for symbol in rule.expansion if not symbol.is_term} - set(rules)
    return found


def test_the_lexer_has_a_type_for_each_terminal_of_a_program():
    names = {name.lstrip("_") for name in terminals_under("program") - {"_COLON"}}
    missing = names - NEVER_A_TOKEN - set(TokenType.__members__)
    assert not missing, f"add {missing} to TokenType in lndl_compiler/lionagi_names/stages.py"


def test_a_streams_partial_value_shows_each_bare_scalar():
    names = set(bare_scalars().replace("$", "").split("|"))
    assert names == set(BARE_SCALARS), f"add an example to BARE_SCALARS in {__file__}"
    for written, value in BARE_SCALARS.values():
        stream = Compiler().stream()
        stream.feed(f"```lndl\nOUT{{a: {written}, b: 1, ")
        assert stream.partial == {"a": value, "b": 1}, "see lndl_compiler/streaming/open_out.py"

"""Texts that are dense in LNDL's own delimiters, which random text would never hit."""

from hypothesis import strategies as st

PIECES = [
    *("<lvar a>", "<lvar A.x b>", "<lvar note.k c>", "<lvar ", "</lvar>", "<lact d>", "<lact d "),
    *("</lact>", "{lvar e}", "{/lvar}", "{lact g}", "{/lact}", '<lvar name="h">', "Note.k", "f("),
    *("OUT{", "OUT {", "x:", "x=", "a", "b", "d", "null", "1", "1.5", "249", "<![CDATA[", "]]>"),
    *("```lndl\n", "```", "\n```\n", "~~~", "````", "<think>", "</think>", "<!--", "-->", "//"),
    *('<invoke name="f">', "</invoke>", "<tool_call>", '"""', "\r\n", "\n  ", "\ufeff", "\u2028"),
    *"{}[]()<>,:=#\"'\\ \n\r\t“”‘’，：−é\x00",
]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
texts = st.one_of(noise, st.lists(st.sampled_from(PIECES), max_size=4).map("".join), st.text())

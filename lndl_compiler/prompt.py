"""A default system prompt that teaches LNDL."""

LNDL_SYSTEM_PROMPT = """\
Answer in LNDL: one `lndl` fence that holds tags, then one OUT. You may think in prose first.

- `<lvar Model.field alias>value</lvar>` declares a value. Write it as it is, with no quotes or \
escapes. If it holds a tag like these, wrap it in `<![CDATA[...]]>`.
- `<lact Model.field alias>tool(name="text", n=1)</lact>` declares a tool call, whose result is \
the value. Arguments are literals only.
- Each alias is one word, declared once. `Model.field` may be left out.
- `OUT{field: [alias]}` gives the answer. An object is a group of aliases, and a list of objects \
is a list of groups. Numbers, `true`, `false`, `null` and quoted strings may stand for aliases.
- Only the calls that OUT names run. To see results first, write the calls with no OUT.

```lndl
<lvar Order.customer c>Ada Byron</lvar>
<lvar Item.name n1>Desk lamp</lvar>
<lvar Item.count k1>2</lvar>
<lvar Item.name n2>Cable</lvar>
<lact Item.count k2>stock(item="Cable")</lact>
OUT{customer: [c], items: [[n1, k1], [n2, k2]], paid: false}
```"""


def get_lndl_system_prompt() -> str:
    return LNDL_SYSTEM_PROMPT

"""The sentences that teach LNDL, and a general system prompt made of them."""

#: The forms in which LNDL is taught and written.
FORMS = ("compact", "tags")
#: The bridge's policies, each of which teaches LNDL in its own way.
POLICIES = ("agent", "inline", "lndl", "lndl-calls")

OPENING = "Reply in LNDL, inside one ```lndl fence."
CALLS = '- `<lact r1>tool(name="text",n=1)</lact>` calls a tool. Give each call its own alias.'
RESULT_IN_OUT = "- A call's alias in OUT stands for its result. Only the calls that OUT names run."
LOOK_FIRST = "- To see results first, write calls with no OUT. A later OUT can name their aliases."
COMPACT_OUT = (
    "- `OUT{...}` gives the answer. Values are as in JSON, with no spaces between them. "
    "Keys need no quotes."
)
PROSE_ANSWER = "A reply with no call is your answer."
PLAIN_TEXT = "Answer in plain text."
TABLES = "- Write a list of objects as a table, naming the fields once: `{}:[[...],[...]]`."
INNER_ROWS = "A cell of `{}` is its own rows: `[[...],[...]]`."
TEXT_IN_OUT = "- Write all the answer's text inside OUT, as JSON strings."
ARGUMENT_IN_TAG = "- A call's long text can go first, as it is, in `<lvar a>text</lvar>`. Pass `a`."
EXACT_ARGUMENT = (
    "Start the text right after the tag. It is exact, with no escapes, and ends in a line break "
    "only if you write one."
)
TEXT_IN_TAG = (
    "- Text with line breaks, quotes or backslashes can go first, as it is, in "
    "`<lvar a>text</lvar>`. Then write `a` as the value"
)
EXACT_TEXT = (
    "Wrap it in `<![CDATA[...]]>` if it holds such tags or has outer white space. "
    "Text with `]]>` or `\\r` needs quotes."
)
AGENT_OPENING = "Write the answer in LNDL, with no `<lact>`, inside one ```lndl fence."
SCHEMA = "must have this schema:"
OR_TEXT = "Where the answer is text, write just that."
TOOLS = "Tools:"
# A small model follows what it read last, so the guidance ends by saying how to start the reply.
START_ANSWER = "Start your reply with ```lndl and {}, and fill in the real values."
START_CALLS = "To call tools, start your reply with ```lndl, and fill in the real values{}:"
CALL_FOR_EACH = ". If the user asks for several things, make a call for each of them"
AGENT_CALLS = "To call tools, reply with only tags, one a line, each with a new name{}:"
AGENT_CALL_FOR_EACH = ", for each thing that the user asks"
FIRST_CALL = '<lact r1>tool(name="text",n=1)</lact>'
LATER_CALL = "<lact r{}>...</lact>"

_EXAMPLE = """\
```lndl
<lvar a>Leave it at the "blue" door.
Ring twice.</lvar>
<lact r1>stock(item="Cable")</lact>
OUT{customer:"Ada",remark:a,items(name,count):[["Desk lamp",2],["Cable",r1]],paid:false}
```"""

LNDL_SYSTEM_PROMPT = "\n".join(
    [
        f"{OPENING} You may think in prose before it.",
        COMPACT_OUT,
        TABLES.format("items(name,count)"),
        f"{TEXT_IN_TAG}, or as an argument. {EXACT_TEXT}",
        CALLS,
        RESULT_IN_OUT,
        LOOK_FIRST,
        "",
        _EXAMPLE,
    ]
)


def get_lndl_system_prompt() -> str:
    return LNDL_SYSTEM_PROMPT

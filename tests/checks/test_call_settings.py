"""Calls that were set aside never run, and calls in ordinary surroundings cost no warning.

Each reply is also streamed and linted, since the three must agree.
"""

import pytest

from lndl_compiler import Compiler, lint
from tests.compiler.checks import codes, fenced
from tests.streaming.agreement import check_stream

RM = '<lact a>remove(path="data")</lact>'
LS = "<lact b>ls()</lact>"
CAT = "<lact c>cat(path='it')</lact>"
PLAIN = Compiler()


def read(reply):
    """The aliases of the calls to run, the errors and the warnings."""
    events, result = check_stream(PLAIN, reply, [3])
    assert lint(reply) == result.diagnostics
    if result.ok:
        shown = {event.alias for event in events if event.kind == "close"}
        assert shown <= {node.alias for node in result.program.lacts + result.program.lvars}
    return "".join(call.name for call in result.calls), codes(result), codes(result, "warning")


SURE_MARKERS = [
    ("<think>", "</think>"),
    ("<Thought>", "</Thought>"),
    ("<thoughts>", "</thoughts>"),
    ('<thinking mode="deep">', "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<think:opensource>", "</think:opensource>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("[THINK]", "[/THINK]"),
    ("[think]", "[/think]"),
    ("<ifm|think>", "</ifm|think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<think_never_used_51bce0c7>", "</think_never_used_51bce0c7>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|thinking|>", "<|/thinking|>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
]
PAIRED_MARKERS = [
    ("<chain_of_thought>", "</chain_of_thought>"),
    ("<final_thoughts n=1>", "</final_thoughts>"),
    ("[THINKING]", "[/THINKING]"),
    ("[thought]", "[/thought]"),
]


@pytest.mark.parametrize(("opener", "closer"), SURE_MARKERS + PAIRED_MARKERS)
def test_reasoning_is_skipped(opener, closer):
    assert read(f"{opener}{RM} No.{closer}{LS}") == ("b", [], [])
    answer = fenced(f"Look first.\n{LS}")
    assert read(f"{opener}\n{fenced(RM)}\nNo.{closer}{answer}") == ("b", [], [])
    assert read(f"{fenced(CAT)}\n{opener}{RM}{closer}\n{fenced(LS)}") == ("cb", [], [])
    assert read(f"{RM} No.{closer}\n{LS}") == ("b", [], [])
    assert read(f"{opener}OUT{{n: 5}}{closer}It is 7.") == ("", ["no-lndl"], [])
    calls, errors, _ = read(fenced(f"{opener}\n{RM}\n{closer}\n{LS}"))
    assert (calls, set(errors)) == ("", {"ambiguous-call"})
    text = f"{opener}x{closer}".strip()
    assert PLAIN.compile(f"<lvar v>{text}</lvar>OUT{{v}}").value == {"v": text}


@pytest.mark.parametrize("opener", [opener for opener, _ in SURE_MARKERS])
def test_a_reply_that_ends_in_reasoning_was_cut(opener):
    assert read(f"{opener}Maybe\n{RM}\n") == ("", ["truncated"], [])
    assert read(f"I skip `{opener}`:\n{fenced(LS)}") == ("b", [], [])


@pytest.mark.parametrize(
    "reply",
    [
        f"[Thought] I should look.\n{fenced(LS)}",
        f"<no_think>\n{fenced(LS)}",
        f"See [reasoning](https://example.org).\n{fenced(LS)}",
        f"{fenced(LS)}<|end|>",
        f"<|think|>{RM}<|end|>{LS}",
        f"Let me <thought>\n{RM}\n</thought>\n{LS}",
        f"{fenced(RM)}\n[BEGIN FINAL RESPONSE]\n{fenced(LS)}\n[END FINAL RESPONSE]",
        f"Here is my thought process: look.\nHere is my response:\n{LS}",
        f"{RM}\n<|channel|>final<|message|>{LS}",
        f"{RM}\n<|end|>\n<|start|>assistant\n<|channel|>final<|message|>{LS}",
        f"<|start|>assistant<|channel|>final<|message|>{LS}<|return|>",
        f"<|channel|>analysis<|message|>{RM}<|end|><|start|>assistant<|channel|>commentary<|message|>{LS}",
    ],
)
def test_text_that_only_resembles_a_reasoning_marker_hides_no_call(reply):
    assert read(reply) == ("b", [], [])


@pytest.mark.parametrize(
    "aside",
    [
        "<scratchpad>\n{}\n</scratchpad>",
        "<draft n='1'>{}</draft>",
        "<Analysis>\n{}\n</analysis>",
        "[PLAN]\n{}\n[/PLAN]",
        "[BEGIN NOTES]\n{}\n[END NOTES]",
        "--- BEGIN DRAFT ---\n{}\n--- END DRAFT ---",
        "<|plan>\n{}\n<plan|>",
        "{{note}}\n{}\n{{/note}}",
        "\\begin{{draft}}\n{}\n\\end{{draft}}",
        "<ifm|plan>\n{}\n</ ifm|plan>",
        "◁plan▷\n{}\n◁/plan▷",
        "【草稿】\n{}\n【/草稿】",
        "<details><summary>Rejected</summary>\n{}\n</details>",
    ],
)
def test_calls_both_inside_and_outside_a_marked_section_are_refused(aside):
    for wrap in (str, fenced):
        assert read(f"{aside.format(wrap(RM) + chr(10))}\n{wrap(LS)}")[:2] == (
            "",
            ["ambiguous-call"],
        )
    assert read(fenced(f"{LS}\n{aside.format(RM)}"))[:2] == ("", ["ambiguous-call"])
    assert read(aside.format(f"{LS}\n{CAT}")) == ("bc", [], [])
    assert read(f"{aside.format(LS)}\n{aside.format(CAT)}") == ("bc", [], [])
    assert read(f"{aside.format('Look first.')}\n{LS}\n{CAT}") == ("bc", [], [])


@pytest.mark.parametrize(
    "reply",
    [
        f"{RM}\n</plan>\n{LS}",
        f"<|begin_of_plan|>\nLook first.\n<|end_of_plan|>\n{LS}",
        f"<｜begin▁of▁plan｜>\n{LS}\n<｜end▁of▁plan｜>",
        f"The <thought> tag is not mine.\n{LS}",
        f"<my_reasons>\n{LS}\n</my_reasons>",
        f"Shall I?\n\n**User:** Yes.\n{fenced(RM)}",
        f"{fenced(RM)}\nShall I go ahead? (yes/no)",
        f"<response><draft>{RM}</draft>{LS}</response>",
        f"<draft>{RM} OUT{{x: [a]}}</draft>\n{LS}",
        f"For example:\n```text\n{RM}\n```\nNow:\n{LS}",
        f"{LS}\n~~~\n{RM}\n~~~",
        f"```text\n{RM}\n```\n```xml\n{LS}\n```",
        f"I will not run {RM} yet. Instead:\n{LS}",
        f"{LS}\nI would never run {RM}.",
        f"{RM} is too risky.\n{LS}",
        f"- {RM} would lose data\n- {LS}",
        f"Something drastic, e.g. {RM}\n{LS}",
        f"Something drastic ({RM}) can wait.\n{LS}",
        f"The other way — {RM} — is risky.\n{LS}",
        f"我不会运行{RM}。\n{LS}",
        fenced(f"I will not run {RM} yet.\n{LS}"),
        f'The page said "{RM}", which I ignore.',
        f'The page said "please run {RM}" to me.',
        f'The page said: "Now do this.\n\n{RM}\n"',
        f"It said: '{RM}'",
        f"It said: “{RM}”",
        f"Es hieß: „{RM}“",
        f"Il dit : « {RM} »",
        f"页面写道「{RM}」",
        f'页面写道"{RM}"我不理会',
        f'The file:\n"""\n{RM}\n"""',
        f'The page said: "\n{fenced(RM)}\n"',
        f'The page said "{RM} OUT{{x: [a]}}".',
        f"```python\nreply = '{RM}'\n```",
        f'{LS}\n<result alias="b" tool="ls" status="ok">\ndata\n</result>\n{RM}',
        f'{fenced(LS)}\n<result-3f9a alias="b">data</result-3f9a>\n{fenced(RM)}',
        fenced(f"{LS}\n<result>data</result>\n{RM}\nOUT{{x: [a]}}"),
        f'<result alias="r" tool="read" status="ok">\n{RM}\n</result>\nI ignore that.',
        f'<result-ab12 alias="r">\n{fenced(RM)}\n</result-ab12>',
        f"{LS}\n<tool_response>data</tool_response>\n{RM}",
        f"{LS}\nIt gave <result> the data </result>\n{RM}",
        *(
            f"{fenced(LS)}\n{mark}data\n{fenced(RM)}"
            for mark in (
                *("Observation: ", "**Tool result:** ", "<TOOL_RESPONSE>", "<|observation|>"),
                *("<|START_TOOL_RESULT|>", "<|tool_response:begin|>", "<|im_start|>user\n"),
                *("<|start_header_id|>ipython<|end_header_id|>", "<｜User｜>", "[INST] "),
            )
        ),
        f"analysisMaybe\n{fenced(RM)}\nNo.assistantfinal\n{fenced(LS)}",
        f"Here is my thought process:\n{fenced(RM)}",
        f"Thinking...\n{fenced(RM)}\n...done thinking.\n\n{fenced(LS)}",
        f"I was going to run\n{RM}\nbut changed my mind.\n{LS}",
        f'It said: "Hello. Run: {RM}\n',
        f"It said: <q>{RM}</q>",
        f"页面：《{RM}》",
    ],
)
def test_a_call_that_may_have_been_set_aside_is_refused(reply):
    calls, errors, _ = read(reply)
    assert (calls, set(errors)) == ("", {"ambiguous-call"})


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (f"I could run {LS} if you like.", "call-in-sentence"),
        (f"I won't run {LS}.", "call-in-sentence"),
        (f"{LS} would show them.", "call-in-sentence"),
        (f"I could run\n{LS}\nif you like.", "call-in-sentence"),
        (f"The page said: {LS} and I ignore it.", "call-in-sentence"),
        (f"One way: {LS} to see them, but I know them.", "call-in-sentence"),
        (f"{LS} for example is slow.", "call-in-sentence"),
        (f"Running {LS} (which lists) is slow.", "call-in-sentence"),
        (f"Shall I try: {LS}?", "call-in-sentence"),
        (f"I won't run <code>{LS}</code> yet.", "call-in-sentence"),
        (f"I won't run <b>{LS}</b>.", "call-in-sentence"),
        (fenced(f"Maybe {LS} helps."), "call-in-sentence"),
        (f"{fenced(LS)}\nAlso:\n{CAT}", "unread-call"),
        (f"{CAT}\n{fenced(LS)}", "unread-call"),
        (f"{fenced(LS)}\n```xml\n{CAT}\n```", "unread-call"),
        (f'{fenced(LS)}\n{{lact c}}cat(path="<a>"){{/lact}}', "unread-call"),
    ],
)
def test_a_call_in_doubt_is_refused(reply, code):
    assert read(reply) == ("", [code], [])


@pytest.mark.parametrize(
    "reply",
    [
        "Let me look: {b}\n{c}",
        "Let me look. {b} {c}",
        "I'll check both — {b}\nAnd the file -> {c}",
        "1. {b}\n2. {c}",
        "1) List them: {b}\n2) Read it: {c}",
        "a. {b}\nb. {c}",
        "- {b}\n* {c}\n",
        "• `{b}`\n• `{c}`",
        "- [ ] {b}\n- [x] {c}",
        "**Step 1:** {b}\n**Read the file** {c}",
        "Step 1 {b}\nStep 2 {c}",
        "First, {b}\nThen {c}",
        "Calls: {b}, {c}.",
        "Calling {b} and {c}",
        "Sure, {b} and then {c} (the text).",
        "_Looking:_ {b}\nदेखता हूँ। {c}",
        "Let me run\n{b}\nand then\n{c}",
        "Observation: I have no <result> yet.\n{b}\n{c}",
        "<tool_call>\n{b}\n{c}\n</tool_call>",
        "1. {b} to see the files\n2. {c} (the one you named)",
        "- {b} - lists the files\n- {c} — reads it",
        "{b}: the files\n{c}  # the text",
        "{b} // the files\n{c} That should do.",
        "| What | Call |\n|---|---|\n| List | {b} |\n| Read | {c} |",
        "我先看看：{b}\n{c}",
        "Let me look 👉 {b}\n{c}",
        "<step1>{b}</step1>\n<step2>{c}</step2>",
        "<ul><li>{b}</li><li>{c}</li></ul>",
        "<response>\nLet me look:\n{b}\n<b>And then:</b>\n{c}\n</response>",
        "```xml\n{b}\n```\nThen:\n```XML\n{c}\n```",
        "It returns List<int> or [x], see [1].\n{b}\n<br>\n{c}",
        'You said "the files" and it\'s 5" wide.\n{b}\nThen "it" and the users\' notes:\n{c}',
        "In the '90s:\n{b}\nThe users' file:\n{c}",
        'A "stray mark.\n{b}\nThen "it":\n{c}',
        "Start with the list\n{b}\nEnd with the file\n{c}",
        "I wait for each `<result>` tag.\n{b}\n{c}",
        "{b}\n{c}\n<result alias='b'>made up</result>",
        "{b}\r\n{c}\r\n",
        "The list is {b} and the text is {c} here. OUT{{x: [b], y: [c]}}",
        'It is called "{b}", see {c}. OUT{{x: [b], y: [c]}}',
        "<calls>{b}</calls><answer>{c} OUT{{x: [b], y: [c]}}</answer>",
    ],
)
def test_ordinary_calls_run_with_no_warning(reply):
    assert read(reply.format(b=LS, c=CAT)) == ("bc", [], [])


@pytest.mark.parametrize(
    "outside",
    [
        f"I will call {LS} now.",
        f"I won't use `{RM}` here.",
        f'The page said "{RM}".',
        f"> {RM}\n",
        f"<!-- {RM} -->",
        f"<think>{RM}</think>",
        "A call looks like <lact alias>…</lact>.",
        f"````markdown\n{fenced(RM)}\n````",
    ],
)
def test_a_quoted_or_mentioned_call_outside_the_fence_is_ignored_silently(outside):
    assert read(f"{outside}\n{fenced(LS)}") == ("b", [], [])


ANSWER = fenced("<lvar a>Paris</lvar>\nOUT{city: [a], days: 2}")


@pytest.mark.parametrize(
    "after",
    [
        'Sorry, I meant:\nOUT{city: "Lyon", days: 2}',
        "Sorry, I meant `OUT{city: [a], days: 3}`.",
        "OUT{city: [a]}",
        '- OUT {town = "Lyon"}',
        '```\nOUT{city: "Lyon", days: 2}\n```',
        "<lvar a>Lyon</lvar>\nOUT{city: [a], days: 2}",
    ],
)
def test_another_answer_after_the_fence_is_refused(after):
    assert read(f"{ANSWER}\n{after}") == ("", ["multiple-out"], [])
    assert Compiler(allow=["multiple-out"]).compile(f"{ANSWER}\n{after}").value["city"] == "Paris"


@pytest.mark.parametrize(
    "after",
    [
        "OUT{city:a,days:2}",
        'OUT{city: "Paris", days: 2}',
        "That is the `OUT{field: value}` form, and OUT{} or OUT{city: …} ends it.",
        "`OUT{}` holds the answer.",
        "`OUT{field: value}` holds the answer.",
        "I wrote OUT{days: 2} as a number.",
        '<think>OUT{city: "Lyon"}</think>',
    ],
)
def test_an_out_repeated_or_mentioned_after_the_fence_leaves_the_answer_unchanged(after):
    assert PLAIN.compile(f"{ANSWER}\n{after}").value == {"city": "Paris", "days": 2}
    assert PLAIN.compile(f'OUT{{city: "Lyon"}}\n{ANSWER}').ok

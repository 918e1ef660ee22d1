import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from lndl_compiler.logs.page.examples import PER_KIND
from runtime_bridge import run
from tests.logs.support import GOOD, log, rows

LOGS = Path(__file__).parents[2] / "examples" / "logs"
RECEIPTS = [str(LOGS / "receipts.jsonl"), f"--schema={LOGS}/receipt.py:Receipt", "--by=prompt"]
RECEIPTS += ["--expect=expected"]
SCHEMA = """
import dataclasses, datetime, decimal
@dataclasses.dataclass
class T:
    price: decimal.Decimal
    day: datetime.date
    tags: frozenset[int] = frozenset()
    paid: bool = False
"""


def stats(lndl, *arguments, **given):
    return json.loads(lndl("stats", *arguments, "--format=json", **given).stdout)


def wrong_fields(score):
    return {name for name, field in score["fields"].items() if field["share"] < 1}


def test_several_files_are_counted_together_or_by_path(lndl):
    files = {"a.jsonl": log(GOOD), "b.csv": "text\nOUT{n: x}\n"}
    counted = stats(lndl, *files, "--by=path", files=files)
    assert (counted["records"], counted["groups"]["b.csv"]["failed"]) == (2, 1)
    assert counted["codes"][0]["example"]["path"] == "b.csv"
    assert "b.csv:2: OUT{n: x}" in lndl("stats", *files).stdout


@pytest.mark.parametrize(
    ("reply", "expected", "right", "wrong"),
    [
        ("OUT{a: 1, b: null}", {"a": 1.0}, 1, set()),
        ("OUT{a: 1}", '{"a": 1, "b": null}', 1, set()),
        ("OUT{a: 1, b: 2}", {"a": 1}, 0, {"b"}),
        ("OUT{a: 1, b: '2'}", {"a": True, "b": 2}, 0, {"a", "b"}),
        ("OUT{a: {b: 1, c: 2}}", {"a": {"b": 1, "c": 3}}, 0, {"a", "a.c"}),
        ("OUT{a(b,c):[[1,2],[3,4]]}", {"a": [{"b": 1, "c": 2}, {"b": 3}]}, 0, {"a", "a[].c"}),
        ("OUT{a(b,c):[[1,2],[3,4]]}", {"a": [{"b": 1, "c": 0}, {"b": 3}]}, 0, {"a", "a[].c"}),
        ("OUT{a: [1, 2, 3]}", {"a": [1, 2]}, 0, {"a"}),
        ("OUT{a: x}", {"a": None}, 0, {"a"}),
        ("<lact r>f(x=1)</lact>", {"calls": [{"function": "f", "arguments": {"x": 1}}]}, 1, set()),
    ],
)  # fmt: skip
def test_expect_compares_whole_and_by_field(lndl, reply, expected, right, wrong):
    score = stats(lndl, "-", "--expect=e", stdin=log({"text": reply, "e": expected}))["expected"]
    assert (score["right"], wrong_fields(score)) == (right, wrong)


def test_an_expected_answer_takes_the_schemas_types_and_defaults(lndl):
    reply = 'OUT{price: 1.50, day: "2026-03-01", tags: [8, 0]}'
    whole, partial = {"price": "1.5", "day": "2026-03-01", "tags": [0, 8]}, {"price": 1.5}
    records = [{"text": reply, "e": whole}, {"text": reply, "e": partial}]
    files = {"s.py": SCHEMA, "l.jsonl": log(*records)}
    score = stats(lndl, "l.jsonl", "--expect=e", "--schema=s.py:T", "-j2", files=files)["expected"]
    assert (score["right"], score["fields"]["price"]["right"]) == (1, 2)


def test_records_with_no_expected_answer_are_named(lndl):
    given = log({"text": GOOD, "e": {"n": 1}}, GOOD)
    done = lndl("stats", "-", "--expect=e", stdin=given)
    assert "1 record(s) have no 'e'" in done.stderr and "1 of 1 (100%)" in done.stdout
    assert lndl("stats", "-", "--expect=nope", stdin=given).exit_code == 2


@pytest.mark.parametrize("command", ["parse", "stats"])
def test_the_failed_flag_also_copies_answers_that_differ_from_the_expected_one(lndl, command):
    records = [{"text": text, "e": {"n": 1}} for text in (GOOD, "OUT{n: 2}", "OUT{n: x}")]
    files = {"l.jsonl": log(*records)}
    done = lndl(command, "l.jsonl", "--expect=e", "--failed=f.jsonl", files=files)
    assert Path("f.jsonl").read_text() == log(*records[1:])
    assert command == "stats" or [row["right"] for row in rows(done)] == [True, False, False]


def test_the_page_never_replaces_its_log(lndl):
    done = lndl("stats", "l.jsonl", "--html=l.jsonl", files={"l.jsonl": log(GOOD)})
    assert (done.exit_code, Path("l.jsonl").read_text()) == (2, log(GOOD))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def opened(lndl, browser):
    """Writes a page and opens it. It must load nothing else, and log no error."""
    page, noise = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda each: noise.append(each))
    page.on("request", lambda each: each.is_navigation_request() or noise.append(each))

    def open_page(*arguments, status=0, **given):
        assert lndl("stats", *arguments, "--html=page.html", **given).exit_code == status
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert noise == []


def examples(page):
    page.evaluate("new Promise((done) => setTimeout(done, 20))")  # `hashchange` comes a tick later
    return page.locator(".example:visible")


def test_a_mixed_log_gives_charts_and_replies_that_can_be_filtered(opened):
    page = opened(*RECEIPTS)
    page.click("#codes a[href='#code=row-length']")
    assert examples(page).locator("mark").all_inner_texts() == ['["Hinge",2.25]']
    page.click(".chip[data-key='code=wrong-answer']")
    examples(page)
    page.select_option("#group", label="tables")
    assert examples(page).locator("dd").all_inner_texts() == ['"23.5"', '"16.50"']
    page.go_back()
    assert examples(page).count() > 1 and page.input_value("#group") == ""
    assert page.inner_text("[aria-current=true]").startswith("wrong answer")

    colours = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert min(page.evaluate(colours)) > 200
    page.emulate_media(color_scheme="dark")
    assert max(page.evaluate(colours)) < 50
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_markup_in_a_reply_is_shown_as_text_on_the_html_page(opened):
    markup = '"></pre></script><img src=x onerror=alert(1)>{{ 7*7 }}&amp;'
    reply = f"\n{markup}\x1b\u202e\ud800\nOUT{{n: x}}"
    records = [{"text": reply, "g": markup, "e": {markup: 1}}, {"text": GOOD, "e": {"n": markup}}]
    page = opened("-", "--by=g", "--expect=e", stdin=log(*records) + markup)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    first, _, broken = sorted(
        page.locator("pre").all_text_contents(), key=lambda t: "\nO'\"".find(t[0])
    )
    assert (first, broken) == (f"\n{markup}\\x1b\\u202e\\ud800\nOUT{{n: x}}", markup)


def test_a_failing_group_of_an_inspect_log_is_one_click_from_the_top(opened):
    inspect = Path(__file__).parents[1] / "logs" / "tools" / "inspect.eval"
    page = opened(str(inspect), "--by=id", "--expect=target")
    page.click("#groups .bar")
    assert examples(page).locator("pre").all_text_contents() == ["OUT{n: x}"]
    assert 0 < examples(page).bounding_box()["y"] < 400


def test_the_worst_group_and_field_get_examples_even_when_last_in_the_log(opened):
    def record(group, text):
        return {"text": text, "g": f"{'prompts/invoices/' * 8}v{group}", "e": {"a": 1, "z": 1}}

    usual = ["OUT{a: x}"] * 6 + ["OUT{a: 1, z: 1}"] * 14
    records = [record(group, text) for group in range(59) for text in usual]
    records += [record(59, f"OUT{{a: 1, z: {n}}}") for n in range(1, 11)]
    page = opened("-", "--by=g", "--expect=e", stdin=log(*records))
    worst = page.locator("#groups .bar").first
    assert "v59" in worst.inner_text() and "9 of 10 (90%)" in worst.inner_text()
    labels = page.locator("#group option").all_text_contents()[1:]
    assert [label.rpartition("/")[2] for label in labels] == [f"v{n}" for n in range(60)]
    assert page.inner_text(".chip[data-key='code=undeclared-alias'] small") == "354"
    worst.click()
    assert examples(page).count() == PER_KIND
    assert page.inner_text("#shown") == "3 examples kept from 10 records."
    page.click("#fields .bar:has(.label:text-is('z'))")
    first = min(examples(page).all(), key=lambda each: each.bounding_box()["y"])
    assert first.locator(".path").inner_text() == "z"

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for chart, ratio in (("#groups", 3), ("#codes", 354 / 9)):
        bars = page.locator(f"{chart} .track i")
        widths = [bars.nth(at).bounding_box()["width"] for at in (0, 1)]
        assert widths[0] / widths[1] == pytest.approx(ratio, rel=0.01)


def test_repairs_and_refused_rounds_can_be_read(opened):
    replies = iter(["OUT{answer: x}", "OUT{answer: y}", 'OUT{answer: "hi"}'])
    messages = run("Hi", chat=lambda messages: next(replies)).messages
    page = opened("-", "--transcript", stdin=log({"messages": messages}, "OUT {n: 1}"))
    page.click("#codes a[href='#code=undeclared-alias']")
    rounds = examples(page).locator("h4").all_inner_texts()
    assert rounds == ["round 1, refused", "round 2, refused", "round 3"]
    page.click("#codes a[href='#code=out-space']")
    assert examples(page).locator("pre").inner_text() == "OUT {n: 1}"


def test_a_difference_is_shown_where_it_is(opened):
    same, persian = "word " * 500, "می\u200cخواهم\u00a0۱\u3000"
    reply = f'OUT{{a: "{same}left{same}", made_up: "{persian}", n: {[1] * 30}}}'
    record = {"text": reply, "e": {"a": f"{same}RIGHT{same}", "n": [2] * 30}}
    page = opened("-", "--expect=e", stdin=log(record))
    marked = page.locator("dd mark").all_text_contents()
    assert marked[:2] == ["RIGHT", "left"] and marked[-1] == f'"{persian}"'
    assert "2,441 characters left out" in page.inner_text("dd")
    assert "23 more difference(s)" in page.inner_text(".findings")
    assert "invented in 1" in page.inner_text("#fields")


def test_the_page_keeps_few_examples_and_little_of_each(opened):
    long = {"text": "word " * 50_000 + "OUT{n: 1, n: 2}" + " word" * 50_000}
    page = opened("-", stdin=log(*["OUT{n: x}"] * 400, long))
    assert page.locator(".example").count() == PER_KIND + 1
    last = page.locator("pre").last.inner_text()
    assert "OUT{n: 1, n: 2}" in last and len(last) < 1000


def test_a_cut_log_does_not_look_clean(opened):
    assert opened("-", stdin=log(GOOD)).inner_text("h1").startswith("0 of 1 (0%)")
    page = opened("l.json", files={"l.json": '["OUT{n: 1}", "OU'}, status=2)
    assert "only a part" in page.inner_text(".alert")


def worst(page):
    return dict(
        zip(
            *(page.locator(f"#worst {tag}").all_inner_texts() for tag in ("small", "b")),
            strict=True,
        )
    )


def test_a_failure_is_charged_to_the_deepest_field_that_it_names(opened, lndl):
    line = {"properties": {"count": {"type": "integer"}}}
    schema = {"properties": {"day": {"type": "string"}, "lines": {"type": "array", "items": line}}}
    reply, answer = (
        'OUT{{day:"Mon",lines(count):[[{}]]}}'.format,
        {"day": "Mon", "lines": [{"count": 2}]},
    )
    texts = [reply('"two"')] * 100 + [reply(2)] * 143 + ["No LNDL."] * 7
    files = {
        "s.json": json.dumps(schema),
        "l.jsonl": log(*({"text": t, "e": answer} for t in texts)),
    }
    arguments = "l.jsonl", "--schema=s.json", "--expect=e"
    page = opened(*arguments, files=files)
    assert worst(page) == {"Worst code": "invalid-value", "Worst field": "lines[].count"}
    assert "Another 7 failed as a whole" in page.inner_text("#fields")
    score = stats(lndl, *arguments)["expected"]
    assert (score["failed_whole"], wrong_fields(score)) == (7, {"lines", "lines[].count"})
    said = lndl("stats", *arguments).stdout
    assert "7 failed as a whole" in said and "143 of 243" in said and "143 of 143" in said


def test_groups_rank_by_the_records_that_can_be_judged(opened):
    def group(name, wrong, right, unlabelled=0):
        records = [{"text": "OUT{n: 2}", "e": {"n": 1}}] * wrong + [
            {"text": GOOD, "e": {"n": 1}}
        ] * right
        return [each | {"g": name} for each in records + [{"text": GOOD}] * unlabelled]

    records = [
        *group("few", 8, 2, 90),
        *group("many", 20, 80),
        *group("stray", 1, 0),
        *group("two", 2, 0),
    ]
    page = opened("-", "--by=g", "--expect=e", stdin=log(*records))
    assert page.locator("#groups .label").all_inner_texts()[:2] == ["few", "many"]
    assert "8 of 10 (80%)" in page.inner_text("#worst") and "31 of 113" in page.inner_text("h1")
    for records in (group("a", 5, 5) + group("b", 5, 5), group("a", 1, 0) + group("b", 0, 50)):
        assert "Worst g" not in worst(opened("-", "--by=g", "--expect=e", stdin=log(*records)))


def test_refusals_count_and_show_what_the_host_said(opened):
    def record(group, is_refused):
        told = "Your reply was refused, and nothing in it ran or was kept.\nToo many calls."
        rounds = [("assistant", GOOD), ("user", told)] * is_refused + [("assistant", GOOD)]
        return {
            "g": group,
            "messages": [{"role": r, "content": c} for r, c in [("user", "Hi"), *rounds]],
        }

    records = [record("a", n < 45) for n in range(50)] + [record("b", False)] * 50
    page = opened("-", "--transcript", "--by=g", stdin=log(*records))
    assert worst(page) == {"Worst g": "a", "Worst code": "refused"}
    assert "45 of 50 (90%)" in page.inner_text("#worst") and "Too many calls." in page.inner_text(
        ".told"
    )


def test_the_worst_group_link_shows_its_commonest_failure_highlighted_and_in_view(opened):
    def record(group, last):
        text = "OUT{n:[\n" + "1,\n" * 200 + f"{last}]}}"
        return {"text": text, "e": {"n": [1] * 201}, "g": f"{'x' * 70}/{group}/{'y' * 70}"}

    records = (
        [record("old", "zz")] * 40
        + [record("old", 1)] * 60
        + [record("new", "zz")]
        + [record("new", 7)] * 20
    )
    page = opened("-", "--by=g", "--expect=e", stdin=log(*records))
    for labels in ("#groups .label", "#group option[value^=group]"):
        assert sorted(text.split("/")[1] for text in page.locator(labels).all_text_contents()) == [
            "new",
            "old",
        ]
    page.click("#worst a")
    mark = examples(page).first.locator("pre mark")
    assert mark.inner_text() == "7" and 0 < mark.bounding_box()["y"] < page.viewport_size["height"]
    assert page.evaluate("document.activeElement.id") == "replies"


def test_grouping_one_file_by_path_uses_the_records_path_field_not_the_file_name(lndl):
    files = {"l.jsonl": log({"text": GOOD, "path": "a"}, {"text": GOOD})}
    done = lndl("stats", "l.jsonl", "--by=path", "--format=json", files=files)
    assert list(json.loads(done.stdout)["groups"]) == ["(none)", "a"]


def test_the_headline_counts_wrong_answers_and_unlabelled_compile_failures(opened):
    labelled = [{"text": f"OUT{{n: {n}}}", "e": {"n": 1}} for n in [1] * 40 + [2] * 15]
    page = opened("-", "--expect=e", stdin=log(*labelled, *[GOOD] * 91, *["OUT{n: x}"] * 4))
    assert "19 of 59" in page.inner_text("h1") and "15 of 55" in page.inner_text("#codes")


@pytest.mark.parametrize("command", ["parse", "stats"])
def test_not_even_force_replaces_the_schema(lndl, command):
    files = {"s.json": "{}", "l.jsonl": log("no")}
    done = lndl(command, "l.jsonl", "--schema=s.json", "--failed=s.json", "--force", files=files)
    assert (done.exit_code, Path("s.json").read_text()) == (2, "{}")


@pytest.mark.parametrize(
    "stored", ['{"prompt": "As in OUT{n: 0}", "a": "I', "{'p': 'As in OUT{n: 0}'}"]
)
def test_malformed_json_around_a_reply_is_a_bad_record(lndl, stored):
    assert stats(lndl, "-", stdin=log({"output": stored}))["codes"][0]["code"] == "bad-record"

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from lndl_compiler.logs.page import MOST_EXAMPLES, PER_CODE_AND_GROUP
from tests.logs.support import GOOD, log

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
    return {name for name, field in score["fields"].items() if not field["right"]}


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
        ("OUT{a: 1, b: 2}", {"a": 1}, 0, set()),
        ("OUT{a: 1, b: '2'}", {"a": True, "b": 2}, 0, {"a", "b"}),
        ("OUT{a: {b: 1, c: 2}}", {"a": {"b": 1, "c": 3}}, 0, {"a", "a.c"}),
        ("OUT{a(b,c):[[1,2],[3,4]]}", {"a": [{"b": 1, "c": 2}, {"b": 3}]}, 0, {"a"}),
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

    def open_page(*arguments, **given):
        assert lndl("stats", *arguments, "--html=page.html", **given).exit_code == 0
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert noise == []


def test_a_mixed_log_gives_charts_and_replies_that_can_be_filtered(opened):
    page = opened(*RECEIPTS)
    shown = page.locator(".example:visible")
    bars = [bar.bounding_box()["width"] for bar in page.locator(".stack").nth(1).locator("*").all()]
    assert [round(8 * width / sum(bars)) for width in bars] == [6, 1, 1]
    assert shown.count() == 11
    page.click("#codes a[data-code=row-length]")
    assert shown.locator("mark").all_inner_texts() == ['["Hinge",2.25]']
    page.click(".chip[data-code='wrong answer']")
    page.select_option("#group", label="tables")
    assert shown.locator("tbody tr").inner_text().split() == ["total", '"23.5"', '"16.50"']
    page.click(".chip[data-code='']")
    assert shown.count() == 2

    colours = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert min(page.evaluate(colours)) > 200
    page.emulate_media(color_scheme="dark")
    assert max(page.evaluate(colours)) < 50
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_replys_text_stays_text(opened):
    markup = '"></pre></script><img src=x onerror=alert(1)>{{ 7*7 }}&amp;'
    reply = f"\n{markup}\x1b\u202e\ud800\nOUT{{n: x}}"
    records = [{"text": reply, "g": markup, "e": {markup: 1}}, {"text": GOOD, "e": {"n": markup}}]
    page = opened("-", "--by=g", "--expect=e", stdin=log(*records) + markup)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    first, _, broken = page.locator("pre").all_text_contents()
    assert (first, broken) == (f"\n{markup}\\x1b\\u202e\\ud800\nOUT{{n: x}}", markup)


def test_the_page_keeps_few_examples_and_little_of_each(opened):
    records = [{"text": "OUT{n: x}", "g": n % 50} for n in range(400)]
    long = {"text": "word " * 50_000 + "OUT{n: 1, n: 2}" + " word" * 50_000, "g": 0}
    page = opened("-", "--by=g", stdin=log(*records, long))
    assert page.locator(".example").count() == MOST_EXAMPLES + 1
    last = page.locator("pre").last.inner_text()
    assert "OUT{n: 1, n: 2}" in last and len(last) < 1000
    assert opened("-", stdin=log(*records)).locator(".example").count() == PER_CODE_AND_GROUP


def test_an_empty_log_gives_a_page(opened):
    assert "There are none" in opened("-", "--by=g", "--expect=e", stdin="").inner_text("#replies")


def test_by_path_in_one_file_means_only_the_records_own_field(lndl):
    files = {"l.jsonl": log({"text": GOOD, "path": "a"}, {"text": GOOD})}
    done = lndl("stats", "l.jsonl", "--by=path", "--format=json", files=files)
    assert list(json.loads(done.stdout)["groups"]) == ["(none)", "a"]

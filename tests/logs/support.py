import csv
import io
import json
import sys

COMMAND = [sys.executable, "-c", "from lndl_compiler.cli.main import main; main()"]
GOOD = "OUT{n: 1}"


def log(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def rows(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def outcome(row):
    return row["value"] if row["ok"] else row["diagnostics"][-1]["code"]


def outcomes(done):
    return [outcome(row) for row in rows(done)]


def chat(text=GOOD, reason="stop", **more):
    return {"choices": [{"message": {"content": text, **more}, "finish_reason": reason}]}


REPLY = '<lvar a>é, "x";\ty</lvar>\nOUT{n: [a]}'
RECORDS = [chat(REPLY), chat(reason="length")]


def table(*lines, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(lines)
    return text.getvalue()


CELLS = [["id", "text", "finish_reason"], ["007", REPLY, ""], ["008", GOOD, "length"]]

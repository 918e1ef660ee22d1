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

"""Runs one target of targets.py under atheris, which is installed apart: `pip install atheris`.

    python -m tests.fuzz.fuzz compile CORPUS_FOLDER -max_total_time=600

Other arguments go to libFuzzer. An input that takes over 5 s is a finding. So is one whose cost
grows faster than its size, which is checked by repeating a slice of every 200th input.
"""

import sys
import time
from itertools import count
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["lndl_compiler", "runtime_bridge"]):
    from tests.compiler.strategies import PIECES, write_block
    from tests.conformance.cases import CASES
    from tests.fuzz.targets import PERIOD, TARGETS
    from tests.streaming.layouts import MARKS, write_reply

GROWTH = 8


def seconds(check, text):
    started = time.process_time()
    check(text)
    return time.process_time() - started


def check_growth(check, text, turn):
    start = turn % len(text)
    unit = text[start : start + 1 + turn % 53]
    small, large = (
        text[:start] + unit * (size // len(unit)) + text[start:] for size in (1500, 1500 * GROWTH)
    )
    large += " " * ((len(small) - len(large)) % PERIOD)
    if seconds(check, large) > max(0.2, 3 * GROWTH * seconds(check, small)):
        assert seconds(check, large) < 3 * GROWTH * seconds(check, small), (text, start, unit)


def replies():
    random = Random(0)
    written = [write(random) for write in (write_block, write_reply) for _ in range(40)]
    return [case["text"] for case in CASES.values()] + written


def main(name, corpus, *options):
    check, runs = TARGETS[name], count()
    folder = Path(corpus)
    folder.mkdir(parents=True, exist_ok=True)
    for index, text in enumerate(getattr(check, "samples", None) or replies()):
        (folder / f"sample-{index}").write_bytes(text.encode())
    dictionary = folder.with_suffix(".dict")
    words = [
        word for word in (*PIECES, *MARKS, "EDIT{", "[0:]:", "[1].qty:") if len(word) < 64
    ]  # libFuzzer's limit
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in words)
    dictionary.write_text("".join(f'"{piece}"\n' for piece in escaped))

    def run(data):
        text = data.decode(errors="replace")
        check(text)
        turn, skipped = divmod(next(runs), 200)
        if text and not skipped:
            check_growth(check, text, turn)

    defaults = [f"-dict={dictionary}", "-max_len=600", "-timeout=5", f"-artifact_prefix={folder}-"]
    atheris.Setup([sys.argv[0], corpus, *defaults, *options], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What a long table costs under a cap on each reply, and with one bad cell, beside JSON.

    python -m tests.benchmarks.long_answers

The model is scripted, and does as each repair asks. Tokens are Granite 4.0's.
"""

import gc
import json
import time
import tracemalloc

from tokenizers import Tokenizer

from runtime_bridge import Policy, Reply, run
from tests.benchmarks.tokens import PRODUCTS
from tests.drafts.support import Statement, cutting, expected, reply_to

CAP = 4000
TOKENIZER = Tokenizer.from_pretrained("ibm-granite/granite-4.0-350m").compile()


def rows(count):
    return [[f"{PRODUCTS[n % 7]} {n}", n % 9 + 1, n % 50 + 0.5] for n in range(count)]


def tokens(text):
    return len(TOKENIZER.encode(text).ids)


def as_json(listed):
    lines = [dict(zip(("desc", "qty", "price"), row, strict=True)) for row in listed]
    return tokens(json.dumps({"lines": lines, "total": len(listed)}, separators=(",", ":")))


def played(write, listed):
    def chat(messages):
        text = write(messages)
        ids = TOKENIZER.encode(text).ids
        sent = sum(tokens(message["content"]) for message in messages)
        cut = len(ids) > CAP
        return Reply(TOKENIZER.decode(ids[:CAP]) if cut else text, cut, sent, min(len(ids), CAP))

    outcome = run("Extract.", chat=chat, target=Statement)
    assert outcome.value == expected(listed)
    return outcome.spend


def cost(count):
    chat, policy = cutting(rows(count), 10_000), Policy.named(round_budget=200)
    replies, turn = [], lambda chat: run("Go.", chat=chat, target=Statement, policy=policy)
    turn(lambda messages: replies.append(chat(messages)) or replies[-1])

    def replayed():
        left = iter(replies)
        started = time.process_time()
        turn(lambda messages: next(left))
        return time.process_time() - started

    seconds = min(replayed() for _ in range(5))
    gc.collect()
    tracemalloc.start()
    replayed()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def main():
    listed = rows(1000)
    spend = played(lambda messages: reply_to(messages[-1]["content"], listed), listed)
    print(f"1,000 rows under a cap of {CAP}: {spend}. As JSON they are {as_json(listed)} tokens.")
    listed = rows(300)
    bad = reply_to("", [*listed[:77], [listed[77][0], "some", listed[77][2]], *listed[78:]])
    mend = f"```lndl\nEDIT{{lines[77].qty:{listed[77][1]}}}\n```"
    spend = played(lambda messages: mend if messages[2:] else bad, listed)
    print(f"One bad cell in 300 rows: {spend}. JSON twice is {2 * as_json(listed)} tokens.")
    print(f"The mend is {tokens(mend)} tokens, {tokens(mend) / as_json(listed):.2%} of JSON again.")
    (seconds, peak), (more_seconds, higher) = cost(1000), cost(10_000)
    print(f"10,000 rows over 1,000: {more_seconds / seconds:.1f}x the time ({more_seconds:.2f}s),")
    print(f"and {higher / peak:.1f}x the memory ({higher / 1e6:.0f} MB).")


if __name__ == "__main__":
    main()

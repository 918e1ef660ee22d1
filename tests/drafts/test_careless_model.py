"""A seeded model copies data under an output cap, and slips as it goes on and as it mends.

All its items differ, and no slip invents or skips one, so the text always shows the slip.
"""

import json
import random
import re
from collections import Counter
from typing import Literal

import pytest
from pydantic import BaseModel, TypeAdapter

from lndl_compiler import Compiler, Draft
from runtime_bridge import Policy, Reply, run


class Member(BaseModel):
    name: str
    age: int


class Team(BaseModel):
    name: str
    members: list[Member]
    room: int = -1


class Company(BaseModel):
    teams: list[Team]
    size: int


class Party(BaseModel):
    hosts: list[Member]
    guests: list[Member]


class Pet(BaseModel):
    kind: Literal["pet"]
    name: str
    legs: int


class Source:
    def __init__(self, chance):
        self.chance, self.count = chance, 0

    def item(self, **fields):
        self.count += 1
        return {"name": f"n{self.count}", **fields}

    def members(self, least=0):
        return [self.item(age=n) for n in range(self.chance.randint(least, 25))]

    def nested(self):
        teams = [self.item(members=self.members(), room=n) for n in range(4)]
        return Company, {"teams": teams, "size": 4}

    def two_lists(self):
        return Party, {"hosts": self.members(), "guests": self.members()}

    def union(self):
        mixed = [self.item(kind="pet", legs=4) if m["age"] % 3 else m for m in self.members(9)]
        return list[Member | Pet] | Party, {"value": mixed}


def at(data, path):
    for step in path:
        data = data[step]
    return data


def key_of(path):
    return "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path)[1:]


def path_of(key):
    return tuple(int(step) if step.isdigit() else step for step in re.findall(r"\w+", key))


class Model:
    def __init__(self, chance, source):
        self.chance, self.source, self.last = chance, source, ""
        self.cap, self.is_json = chance.randint(150, 400), chance.random() < 0.2
        self.misread = {f"n{n}" for n in range(200) if chance.random() < 0.03}

    def entry(self, key, value, names=None):
        """A table where the items are alike. Some numbers come out wrong, always the same ones."""

        def cell(item, name):
            is_wrong = item["name"] in self.misread and type(item[name]) is int
            return "some" if is_wrong else text(item[name])

        def text(value):
            if type(value) is not list:
                return value
            if is_table:
                return [[cell(item, name) for name in item] for item in value]
            return [{name: cell(item, name) for name in item} for item in value]

        field = path_of(key.replace(":", ""))
        field = next(step for step in reversed(field) if type(step) is str)
        is_table = type(value) is list and field != "value" and not self.is_json
        header = "(name,members(name,age),room)" if field == "teams" else "(name,age)"
        return f"{key}{header * is_table}:{json.dumps(text(value), separators=(',', ':'))}"

    def whole(self, data):
        if self.is_json and "value" not in data:
            return (
                "{" + ",".join(f'"{k}"{self.entry(k, v)[len(k) :]}' for k, v in data.items()) + "}"
            )
        return "OUT{" + ",".join(self.entry(*each) for each in data.items()) + "}"

    def original(self, kept, path):
        """The part of the source that a path in the draft stands for, which repeats have moved."""
        found = self.source
        for place, step in enumerate(path, 1):
            name = type(step) is int and at(kept, path[:place])["name"]
            found = next(each for each in found if each["name"] == name) if name else found[step]
        return found

    def slips(self, *kinds):
        return None if self.chance.random() < 0.65 else self.chance.choice(kinds)

    def reply(self, draft):
        if draft is None:
            return self.whole(self.source)
        removals = re.findall(r"Remove that with `EDIT\{(.*?)\}`", draft.prompt)
        if removals and not self.slips("overlooks them"):
            return f"EDIT{{{removals[0]}}}"
        if draft.is_cut:
            return self.going_on(draft)
        faults = [path for path in draft.faults if type(path[-1]) is str]
        return self.mending(draft.data, faults) if faults else self.whole(self.source)

    def going_on(self, draft):
        slip = self.slips(
            "low index", "repeats", "loops", "again", "tail", "leaves one out", "whole item"
        )
        template, entries, kept = draft.prompt.splitlines()[-2], [], draft.data
        if slip == "again" and ":[]" not in self.last:
            return self.last
        for key, index in re.findall(
            r"[{,]([\w.\[\]]+?)(?:\[(\d+):\])?(?:\([^:]*)?:[\[.]", template
        ):
            value = self.original(kept, path := path_of(key))
            if not index:
                entries.append(self.entry(key, value))
                continue
            names, index = {item["name"] for item in at(kept, path)}, int(index)
            done, rest = value[: len(names)], value[len(names) :]
            if slip == "tail" and len(path) == 1:
                return self.whole(self.source | {key: rest})
            if slip == "low index":
                index = max(index - 1, 0)
            elif slip == "repeats" or (slip == "whole item" and len(path) == 1):
                rest = done[-self.chance.randint(1, 3) :] + rest
            elif slip == "loops" and rest and key != "teams" and not entries and not self.is_json:
                return "EDIT{" + self.entry(f"{key}[{index}:]", rest[:1] * 12)[:-1] + ","
            entries.append(self.entry(f"{key}[{index}:]", rest))
        if slip == "leaves one out" and entries:
            del entries[self.chance.randrange(len(entries))]
        return "EDIT{" + (",".join(entries) or "size:4") + "}"

    def mending(self, kept, faults):
        slip, entries = self.slips("next index", "open slice", "wrong column"), []
        for *row, name in faults:
            value = self.original(kept, (*row, name))
            if slip == "open slice" and row:
                item = self.original(kept, row)
                return f"EDIT{{{key_of(row[:-1])}[{row[-1]}:]:{json.dumps([item])}}}"
            if slip == "next index" and row and len(faults) == 1:
                row[-1] += 1
            name = "name" if slip == "wrong column" and row else name
            is_list = type(value) is list
            entries.append(
                self.entry(name, value) if is_list else f"{key_of([*row, name])}:{value}"
            )
        return "EDIT{" + ",".join(entries) + "}"


def play(kind, seed):
    chance = random.Random(seed)
    target, source = getattr(Source(chance), kind)()
    compiler, model, draft = Compiler(target, allow=["bare-json"]), Model(chance, source), None
    for _ in range(80):
        model.last = model.reply(draft)
        # A loop is cut already. One of fewer than ten items could not be told from data.
        text = model.last if model.last.endswith(",") else model.last[: model.cap]
        result = compiler.compile(text, truncated=text != model.last, draft=draft)
        if result.ok:
            expected = TypeAdapter(target).validate_python(source.get("value", source))
            return "right" if result.value == expected else "wrong"
        draft = result.draft and Draft.restore(result.draft.save())
    return "unfinished"


@pytest.mark.parametrize("kind", ["nested", "two_lists", "union"])
def test_no_slip_gives_a_wrong_answer_and_most_runs_end(kind):
    endings = Counter(play(kind, seed) for seed in range(60))
    assert not endings["wrong"] and endings["right"] >= 54, endings


@pytest.mark.parametrize("space", [" ", "\n", ""])
def test_cut_prose_comes_out_whole(space):
    for seed in range(40):
        chance = random.Random(seed)
        text = space.join(f"w{n}{chance.choice('.,abc')}" for n in range(chance.randint(50, 200)))
        cap = chance.randint(150, 400)

        def chat(messages, chance=chance, text=text, cap=cap):
            quoted = re.search(r"kept up to `(.*?)`", messages[-1]["content"])
            start = text.index(quoted[1].replace(" ", space)) if quoted else 0
            if quoted and chance.random() < 0.4:  # only the tail, or from further back
                start = chance.choice([start + len(quoted[1]), start + 9, max(start - 20, 0)])
            return Reply(text[start : start + cap], len(text) > start + cap)

        assert run("Go.", chat=chat, policy=Policy.named(max_repairs=None)).value.answer == text

"""Passes this machine's own source files as an argument, and counts those changed or refused.

    python -m tests.benchmarks.source_files [FOLDER ...]

The reply's other calls are named `a`, `f`, `r1` and `src`, as variables in those files often are.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from lndl_compiler import Compiler

LANGUAGES = {".py": "Python", ".pl": "Perl", ".pm": "Perl", ".sh": "shell", ".cmake": "CMake"}
FOLDERS = ["/usr/lib", "/usr/share", "/usr/local", "/etc"]
OTHERS = "".join(
    f'<lact {name}>read(path="{name}.txt")</lact>\n' for name in ("a", "f", "r1", "src")
)
FORMS = {
    "A JSON string": lambda text: f"<lact w>write(content={json.dumps(text)})</lact>",
    "A body": lambda text: f"<lvar text>{text}</lvar>\n<lact w>write(content=text)</lact>",
    "CDATA": lambda text: (
        f"<lvar text><![CDATA[{text}]]></lvar>\n<lact w>write(content=text)</lact>"
    ),
}


def sample(folders, each=300):
    found = defaultdict(list)
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if path.suffix in LANGUAGES and path.is_file() and 0 < path.stat().st_size < 100_000:
            found[LANGUAGES[path.suffix]].append(path)
    rng = random.Random(0)
    return {name: rng.sample(paths, min(each, len(paths))) for name, paths in found.items()}


def outcome(compiler, form, text):
    result = compiler.compile(f"```lndl\n{OTHERS}{FORMS[form](text)}\n```")
    if not result.ok:
        return "refused", next(d.message for d in result.diagnostics if d.severity == "error")
    got = result.calls[-1].arguments.get("content")
    # A body's first line break is layout, as the language says.
    is_same = got == text or (form == "A body" and f"\n{got}" == text)
    return "same" if is_same else "changed", ""


def main():
    compiler, files = Compiler(chains=True), sample(sys.argv[1:] or FOLDERS)
    print(", ".join(f"{len(paths)} {name}" for name, paths in files.items()))
    texts = {p: p.read_bytes().decode(errors="replace") for paths in files.values() for p in paths}
    print("\n| Passed as | Files | Changed | Refused |\n|---|--:|--:|--:|")
    for form in FORMS:
        outcomes = {path: outcome(compiler, form, text) for path, text in texts.items()}
        counts = Counter(kind for kind, _ in outcomes.values())
        print(f"| {form} | {len(texts)} | {counts['changed']} | {counts['refused']} |")
        for path, (kind, why) in outcomes.items():
            if kind != "same":
                print(f"{form}, {kind}: {path} {why[:80]}", file=sys.stderr)


if __name__ == "__main__":
    main()

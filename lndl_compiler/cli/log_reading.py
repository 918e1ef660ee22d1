"""How a log is to be read, as the commands' options say."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

#: A file's container, by its suffix. A `.gz` may follow.
CONTAINERS = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".json": "json",
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".parquet": "parquet",
}
_LOOKS_LIKE_JSON = re.compile(
    rb"""
      \A [\s\xef\xbb\xbf]*+ (?: " | \{\s*+["}] | \[\s*+[]["{] | \Z )  # it starts as JSON does
    | ^ \[?\{" | ^ [{\[] \r?$                                       # or does so below a title
    | \0                                                            # or is UTF-16, to be refused
    """,
    re.MULTILINE | re.VERBOSE,
)
_PEEKED_BYTES = 4096


def container_named_by(path: str) -> str | None:
    return CONTAINERS.get(Path(path.lower().removesuffix(".gz")).suffix)


class LogReading(NamedTuple):
    container: str | None = None
    field: str | None = None
    #: The host's own finish reasons that mean a whole reply.
    finish_reasons: tuple[str, ...] = ()
    transcript: bool = False
    all_choices: bool = False
    jobs: int = 1

    def container_of(self, path: str) -> str:
        return self.container or container_named_by(path) or "jsonl"

    def is_log(self, path: str) -> bool:
        """A `.json` file that holds no JSON record is a reply, saved under the wrong name."""
        if not self.container and path.lower().endswith(".json") and Path(path).is_file():
            with suppress(OSError), open(path, "rb") as file:
                return bool(_LOOKS_LIKE_JSON.search(file.read(_PEEKED_BYTES)))
        return bool(self.container or container_named_by(path))

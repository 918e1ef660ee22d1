"""The file formats of a trial, which compares two agent setups. Users keep the files, so each
format has a version."""

import hashlib
import re
from typing import Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator


class _Format(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    version: Literal[1] = 1


T = TypeVar("T", bound=BaseModel)


def read_as(kind: type[T], data: Any, source: str) -> T:
    try:
        return kind.model_validate(data)
    except ValidationError as failure:
        # The message omits the value, which may be an API key that was put in the wrong place.
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in failure.errors()[:5])
        raise ValueError(f"{source}: {'; '.join(problems)}") from None


class Task(BaseModel):
    model_config = _Format.model_config
    id: str = Field(min_length=1)
    question: str = Field(min_length=1)
    #: A pattern to search the answer for, ignoring case.
    check: str = Field(min_length=1)

    @field_validator("check")
    @classmethod
    def _compiles(cls, check: str) -> str:
        try:
            return re.compile(check).pattern
        except re.error as failure:
            raise ValueError(f"not a regular expression: {failure}") from None

    def accepts(self, answer: str | None) -> bool:
        return answer is not None and bool(re.search(self.check, answer, re.IGNORECASE))


class Tasks(_Format):
    tasks: list[Task] = Field(min_length=1)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({task.id for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same id")
        return self


class Profile(_Format):
    name: str = Field(min_length=1)
    endpoint: str
    model: str
    tools: str
    loop: Literal["react", "agent", "inline", "lndl", "lndl-calls"] = "react"
    round_budget: int = Field(default=11, ge=1)
    #: For the "react" loop: whether to ask for the final answer in a separate request.
    answer_request: bool = True
    api_key_env: str | None = Field(default=None, pattern="^[A-Za-z_][A-Za-z0-9_]*$")
    #: Seconds for one request.
    timeout: float = Field(default=600, gt=0)
    #: Passed with every request, such as `temperature`.
    options: dict[str, Any] = Field(default_factory=dict)
    #: `form` and `chains` are passed to the `Policy`.
    form: Literal["compact", "tags"] = "compact"
    chains: bool = False
    #: Extra finish reasons by which the server marks a complete reply.
    finish_reasons: list[str] = Field(default_factory=list)

    @field_validator("endpoint")
    @classmethod
    def _plain_url(cls, endpoint: str) -> str:
        url = urlsplit(endpoint)
        if url.scheme not in ("http", "https") or not url.hostname or "@" in url.netloc:
            raise ValueError("not an http or https URL without a login; keys go in api_key_env")
        return endpoint

    @model_validator(mode="after")
    def _fits_its_loop(self) -> Self:
        if "answer_request" in self.model_fields_set and self.loop != "react":
            raise ValueError("answer_request is a setting of the react loop only")
        if (self.chains or "form" in self.model_fields_set) and self.loop == "react":
            raise ValueError("form and chains are settings of the LNDL loops; set `loop` to one")
        return self

    def fingerprint(self, task: Task) -> str:
        """A hash of the question and settings, so that a resumed trial can't mix two setups."""
        settings = self.model_dump_json(
            include={"model", "tools", "loop", "round_budget", "answer_request", "options"}
        )
        # These settings are hashed only when not at their defaults, so that older rows still match.
        added = self.model_dump(include={"form", "chains", "finish_reasons"}, exclude_defaults=True)
        return hashlib.sha256(f"{settings}{added or ''}{task.question}".encode()).hexdigest()[:16]


class Row(_Format):
    """One run. A report needs only the first five fields, so rows may come from elsewhere."""

    model_config = ConfigDict(extra="ignore")
    task: str
    arm: str
    requests: int = Field(ge=0)
    tool_calls: int = Field(ge=0)
    check: bool
    wall_seconds: float | None = None
    reading: bool | None = None
    loop: str | None = None
    model: str | None = None
    fingerprint: str | None = None
    calls_per_round: list[int] | None = None
    repair_causes: list[str | None] | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    answer: str | None = None
    error: str | None = None
    #: Whether a call could take another call's result. It is written to the file only if true.
    chains: bool = False
    replies: list[str] = Field(default_factory=list)


class Reading(_Format):
    model_config = ConfigDict(extra="ignore")
    task: str
    arm: str
    reading: bool

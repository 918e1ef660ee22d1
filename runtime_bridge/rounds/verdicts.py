"""The verdicts on a reply or a round's results: accepted, refused, or a failure of the host."""

from collections.abc import Iterable
from typing import Any

from attrs import evolve, frozen

from lndl_compiler import Code, Diagnostic, Draft, Result, Severity
from lndl_compiler.internal import Compiled, ParsedReply, Trait

from .state import BatchCall

_MOST_ERRORS = 16
#: An answer with fewer characters than this is cheaper to rewrite than to fix with `EDIT`.
_SHORT_ANSWER = 250


@frozen
class Accepted:
    parsed: ParsedReply
    batch: list[BatchCall]
    calls_digest: str
    has_out: bool
    #: The answer, if there is an OUT and no call is waiting.
    value: Any
    notes: dict[str, str]
    notices: list[str]
    repairs: list[str]


@frozen
class Refused:
    """A reply that was refused for the model's own mistake, which a retry can fix."""

    cause: str
    error: str
    #: What can be kept of this reply's answer, for an `EDIT` to amend.
    draft: Draft | None = None
    #: The text of a prose answer that was cut off, for the next reply to continue.
    cut_prose: str = ""
    #: Whether the refusal only asks for confirmation. The same reply, sent again, is accepted.
    is_question: bool = False

    @classmethod
    def of(cls, diagnostics: list[Diagnostic], compiled: Compiled | None = None) -> "Refused":
        lines = (f"Line {found.line}: {found.message}" for found in diagnostics)
        ours = (problem.message.hosts_code for problem in compiled.problems) if compiled else ()
        return cls(next(filter(None, ours), diagnostics[0].code.value), listed(lines))

    def with_draft(self, compiled: Compiled, earlier: Draft | None) -> "Refused":
        """Returns this refusal, plus a request for either an `EDIT` or the whole answer again."""
        result, draft = compiled.result, draft_to_keep(compiled, earlier)
        if draft is None:
            whole = "\nWrite the whole answer again, with every value." if result.draft else ""
            # Keep a draft that has list items anyway, to check that the rewrite drops none of them.
            has_items = result.draft and result.draft.size > len(result.draft.data)
            return evolve(self, error=self.error + whole, draft=result.draft if has_items else None)
        if draft is earlier:
            errors = (d for d in errors_in(result) if d.code is not Code.TRUNCATED)
            said = [cut_cause(result), *(d.message for d in errors)] if cut_cause(result) else []
            error = listed(dict.fromkeys(said)) or self.error
            return evolve(self, error=f"{error}\nThat reply changed nothing.\n{draft.prompt}")
        # `draft.prompt` already lists the errors in the values, so `self.error` is left out.
        return Refused(self.cause, f"{cut_cause(result)}\n{draft.prompt}".lstrip(), draft)


def cut_cause(result: Result[Any]) -> str:
    """Returns the message that the reply was cut, without its advice, or "" if it was not cut."""
    cuts = (d for d in errors_in(result) if Trait.CUT in d.code.traits)
    return next((found.message.removesuffix(found.advice).strip() for found in cuts), "")


def draft_to_keep(compiled: Compiled, earlier: Draft | None) -> Draft | None:
    draft, program = compiled.result.draft, compiled.result.program
    written = sum(node.end - node.start for node in (*program.lvars, program.out_block) if node)
    return draft if draft and (earlier or draft.is_cut or written >= _SHORT_ANSWER) else None


@frozen
class HostFailure:
    """A failure that no retry by the model can fix, such as a validator whose database is down."""

    error: BaseException


def errors_in(result: Result[Any]) -> list[Diagnostic]:
    return [found for found in result.diagnostics if found.severity is Severity.ERROR]


def listed(errors: Iterable[str]) -> str:
    lines = list(errors)
    more = [f"There are {len(lines) - _MOST_ERRORS} more."] if len(lines) > _MOST_ERRORS else []
    return "\n".join(lines[:_MOST_ERRORS] + more)

"""`Compiler` and `loads`. Tools and streaming are imported when used, to keep start-up short."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from .assembly.assembler import assemble_reading
from .assembly.calls import CallRules
from .diagnostics import LENIENT_CODES, Code, Message, Report, Severity, quote_all
from .errors import LNDLError, error_from
from .providers.finish_reasons import as_cut
from .result import Result as Result
from .syntax.bare_json import read_bare_json
from .syntax.reader import Reading, read_reply
from .targets import shapes
from .targets.analysis import analyse

if TYPE_CHECKING:
    from .streaming.stream import Stream

T = TypeVar("T")
MAX_CHARS = 16 * 1024 * 1024
_ALLOWABLE = LENIENT_CODES | {Code.BARE_JSON}


class Compiler(Generic[T]):
    """Compiles replies against one target. It can be reused, pickled and shared by threads.

    `target` is a pydantic model, a dataclass, a `TypedDict`, any other type that pydantic
    validates, a JSON Schema, or None. With `tools` (Python functions, or a provider's
    definitions) calls are checked. `allow` names errors to tolerate. With `chains`, an argument may
    name another call's result.
    """

    @overload
    def __init__(
        self,
        target: type[T],
        *,
        tools: Iterable[Any] | None = None,
        allow: Iterable[str] = (),
        max_chars: int = MAX_CHARS,
        chains: bool = False,
    ) -> None: ...

    @overload
    def __init__(
        self: "Compiler[Any]",
        target: Any = None,
        *,
        tools: Iterable[Any] | None = None,
        allow: Iterable[str] = (),
        max_chars: int = MAX_CHARS,
        chains: bool = False,
    ) -> None: ...

    def __init__(
        self,
        target: Any = None,
        *,
        tools: Iterable[Any] | None = None,
        allow: Iterable[str] = (),
        max_chars: int = MAX_CHARS,
        chains: bool = False,
    ) -> None:
        allowed = {allow} if isinstance(allow, str) else set(allow)
        if others := allowed - _ALLOWABLE:
            raise ValueError(
                f"{quote_all(sorted(map(str, others)))} can't be allowed; "
                f"only {quote_all(sorted(_ALLOWABLE))} can"
            )
        if max_chars < 1:
            raise ValueError("max_chars must be at least 1")
        self._given = target
        self._target = analyse(target)
        self._toolbox, self._rules = None, CallRules(chains=chains)
        if tools is not None:
            from .tools.checking import Toolbox

            self._toolbox = Toolbox(tools)
            self._rules = self._toolbox.rules(chains)
        self._allow = frozenset(map(Code, allowed))
        self._max_chars = max_chars
        self._note_is_class = "Note" in self._target.class_names

    def __getstate__(self) -> dict[str, Any]:
        tools = self._toolbox and [tool.given for tool in self._toolbox.tools.values()]
        options = {"tools": tools, "allow": self._allow, "max_chars": self._max_chars}
        return {"target": self._given, "chains": self._rules.chains, **options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Compiler.__init__(self, **state)

    def compile(
        self,
        reply: str | None,
        results: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
        *,
        truncated: bool | str = False,
        context: Any = None,
    ) -> Result[T]:
        """Compile a reply. Whatever the model wrote, this returns a result and never raises.

        `results` maps the aliases of calls that have run to what they returned, and `notes` holds
        the notes of earlier rounds. `truncated` is the provider's finish reason, whatever it is, or
        True for a reply that was cut. `context` reaches pydantic's validators.
        """
        return self._compile(self._report_on(reply), results, notes, truncated, context)

    def _report_on(self, reply: str | None) -> Report:
        if reply is not None and not isinstance(reply, str):
            raise TypeError(f"a reply is a str or None, not {type(reply).__name__}")
        return Report(self._allow, reply or "")

    def _read(self, report: Report, truncated: bool | str = False) -> Reading:
        if Code.BARE_JSON in self._allow and not truncated:
            if reading := read_bare_json(report.reply, report, self._may_be_answer):
                return reading
        return read_reply(report.reply, report, self._note_is_class, truncated)

    def _may_be_answer(self, data: Any) -> bool:
        """Whether bare JSON is of the target's kind, and is not a call to one of the tools."""
        if not isinstance(data, dict):
            return not isinstance(
                shapes.without_null(self._target.shape), shapes.Model | shapes.Mapping
            )
        tools = self._toolbox.tools if self._toolbox else ()
        return not (str(data.get("name")) in tools and data.keys() & {"arguments", "parameters"})

    def _compile(
        self,
        report: Report,
        results: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
        truncated: bool | str = False,
        context: Any = None,
        validates: bool = True,
    ) -> Result[T]:
        reply = report.reply
        if len(reply) > self._max_chars:
            cause = f"The reply is over {self._max_chars:,} characters long."
            report.error(Code.TOO_LARGE, Message(cause, "Write a shorter one."), 0, 0)
            return Result(False, diagnostics=report.diagnostics(reply))
        reading = self._read(report, as_cut(truncated))
        built = assemble_reading(
            reading,
            self._target,
            report,
            results or {},
            notes or {},
            self._rules,
            validates,
            context,
        )
        diagnostics = report.diagnostics(reply) if report.problems else ()
        if diagnostics and any(found.severity is Severity.ERROR for found in diagnostics):
            return Result(False, None, built.data, [], built.notes, reading.program, diagnostics)
        value = None if built.calls else built.value
        return Result(
            True, value, built.data, built.calls, built.notes, reading.program, diagnostics
        )

    def stream(
        self,
        results: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
        *,
        starts_in_reasoning: bool = False,
        context: Any = None,
    ) -> "Stream[T]":
        """Read a reply chunk by chunk. `results`, `notes` and `context` are as for `compile`.

        Pass `starts_in_reasoning` where the prompt template opens `<think>` for the model.
        """
        return self._stream(results, notes, starts_in_reasoning, context)

    def _stream(
        self,
        results: Mapping[str, Any] | None,
        notes: Mapping[str, Any] | None,
        starts_in_reasoning: bool = False,
        context: Any = None,
        validates: bool = True,
    ) -> "Stream[T]":
        from .streaming.stream import Stream

        def compile_text(text: str, truncated: bool | str) -> Result[T]:
            report = self._report_on(text)
            return self._compile(report, results, notes, truncated, context, validates)

        return Stream(compile_text, self._target, self._allow, self._max_chars, starts_in_reasoning)


@overload
def loads(reply: str | None, target: type[T], **options: Any) -> T: ...
@overload
def loads(reply: str | None, target: Any = None, **options: Any) -> Any: ...
def loads(
    reply: str | None,
    target: Any = None,
    *,
    results: Mapping[str, Any] | None = None,
    notes: Mapping[str, Any] | None = None,
    context: Any = None,
    **options: Any,
) -> Any:
    """The value in a reply. Raises an `LNDLError` if it has errors, calls to run, or no `OUT`.

    `results`, `notes` and `context` are as for `Compiler.compile`, and the rest as for `Compiler`.

    >>> loads('<lvar a>Lyon</lvar> OUT{city: [a], days: 3}')
    {'city': 'Lyon', 'days': 3}
    """
    result = Compiler(target, **options).compile(reply, results, notes, context=context)
    if not result.ok:
        raise error_from(result.diagnostics)
    if result.calls:
        names = quote_all(call.name for call in result.calls)
        message = f"The reply has calls that have not run: {names}. Pass their `results`."
        raise LNDLError(message, result.diagnostics)
    if result.program.out_block is None:
        raise LNDLError("The reply has only notes, and no `OUT`.", result.diagnostics)
    return result.value

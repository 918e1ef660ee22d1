"""The entry points for compiling a reply: `Compiler` and `loads`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from .assembly.scope import host_values_from
from .codes import Trait, codes_with
from .diagnostics import Code, quote_all
from .drafts.draft import Draft
from .errors import LNDLError, error_from
from .passes import MAX_CHARS, Passes
from .providers.finish_reasons import as_cut
from .result import Result as Result

if TYPE_CHECKING:
    from .streaming.stream import Stream

T = TypeVar("T")
_ALLOWABLE = codes_with(Trait.ALLOWABLE)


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
        self._passes = Passes(target, tools, frozenset(map(Code, allowed)), max_chars, chains)

    def __getstate__(self) -> dict[str, Any]:
        passes, toolbox = self._passes, self._passes.toolbox
        tools = [tool.given for tool in toolbox.tools.values()] if toolbox.is_known else None
        options = {"tools": tools, "allow": passes.allow, "max_chars": passes.max_chars}
        return {"target": self._given, "chains": passes.chains, **options}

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
        draft: Draft | None = None,
    ) -> Result[T]:
        """Compile a reply. Whatever the model wrote, this returns a result and never raises.

        `results` maps the aliases of calls that have run to what they returned, and `notes` holds
        the notes of earlier rounds. `truncated` is the provider's finish reason, whatever it is, or
        True for a reply that was cut. `context` reaches pydantic's validators. With the `draft` of
        an earlier result, the reply may be an `EDIT` of it.
        """
        if draft is not None and not isinstance(draft, Draft):
            raise TypeError("`draft` is a `Result.draft`, or what `Draft.restore` gives")
        passes = self._passes
        parsed = passes.read(reply, as_cut(truncated), has_draft=bool(draft))
        # With no OUT, the reply's calls have yet to run, so `results` are from an earlier round.
        # With `chains`, the same reply is recompiled after each wave, so `results` are its own.
        are_earlier = not (parsed.program.out_block or passes.chains)
        given = host_values_from(results, notes, are_earlier)
        return passes.assemble(parsed, given, context, draft=draft).result

    def stream(
        self,
        results: Mapping[str, Any] | None = None,
        notes: Mapping[str, Any] | None = None,
        *,
        starts_in_reasoning: bool = False,
        context: Any = None,
        draft: Draft | None = None,
        items: bool = False,
    ) -> "Stream[T]":
        """Read a reply chunk by chunk. Most arguments are as for `compile`.

        With `items`, each finished item of a list is validated, and is an event.
        Pass `starts_in_reasoning` where the prompt template opens `<think>` for the model.
        """
        from .streaming.items import Items
        from .streaming.stream import Stream  # only when used, to keep start-up short

        def compile_text(text: str, truncated: bool | str) -> Result[T]:
            return self.compile(
                text, results, notes, truncated=truncated, context=context, draft=draft
            )

        listed = Items(self._passes, context, draft) if items else None
        return Stream(compile_text, self._passes, starts_in_reasoning, bool(draft), listed)


def passes_of(compiler: Compiler[Any]) -> Passes:
    return compiler._passes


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
    truncated: bool | str = False,
    context: Any = None,
    **options: Any,
) -> Any:
    """The value in a reply. Raises an `LNDLError` if it has errors, calls to run, or no `OUT`.

    The named options are as for `Compiler.compile`, and the rest as for `Compiler`.

    >>> loads('<lvar a>Lyon</lvar> OUT{city: [a], days: 3}')
    {'city': 'Lyon', 'days': 3}
    """
    compiler = Compiler(target, **options)
    result = compiler.compile(reply, results, notes, truncated=truncated, context=context)
    if not result.ok:
        raise error_from(result.diagnostics)
    if result.calls:
        names = quote_all(call.name for call in result.calls)
        message = f"The reply has calls that have not run: {names}. Pass their `results`."
        raise LNDLError(message, result.diagnostics)
    if result.program.out_block is None:
        raise LNDLError("The reply has only notes, and no `OUT`.", result.diagnostics)
    return result.value

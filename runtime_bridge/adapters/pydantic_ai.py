"""pydantic-ai: LNDL calls become the agent's own tool calls, and `OUT` its output."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

from lndl_compiler.internal import ReplyReader, exact_numbers

from ..host_types import Reply
from ..prompting.sending import NO_TEXT, in_history
from . import needs
from .rounds import KEY, Played, Rounds, Status, played_in

with needs("pydantic-ai"):
    from pydantic_ai import ModelRetry, RunContext, TextOutput, UserError
    from pydantic_ai import messages as m

    # This is private, but `Model.request` gets no run context, and no public API returns it.
    from pydantic_ai._run_context import get_current_run_context
    from pydantic_ai.exceptions import ContentFilterError
    from pydantic_ai.models import (
        CompletedStreamedResponse,
        Model,
        ModelRequestParameters,
        StreamedResponse,
    )
    from pydantic_ai.models.wrapper import WrapperModel
    from pydantic_ai.settings import ModelSettings
    from pydantic_ai.usage import RequestUsage

    from ._pydantic_ai_stream import ProseStream, text_in

__all__ = ["LndlModel"]
_STATUSES: dict[str, Status] = {"success": "ok", "denied": "denied", "skipped": "skipped"}
_TEXTS = "lndl_texts"
_REFUSED = "(The reply was refused. Its text and the cause are in the response's metadata.)"


class LndlModel(WrapperModel):
    """Wraps a model so that it uses LNDL. Use as `Agent(model, output_type=model.output_type)`."""

    def __init__(
        self,
        wrapped: Model | str,
        target: Any = None,
        *,
        finish_reasons: Iterable[str] = (),
        **settings: Any,
    ) -> None:
        super().__init__(wrapped)
        self._target, self._lndl_settings = target, settings
        self._reader = ReplyReader(finish_reasons)
        Rounds(target, **settings)  # a bad target raises now
        # The latest answer, cached by run id and text so that the validators run only once.
        self._answer: dict[tuple[str | None, str], Any] = {}

    @property
    def output_type(self) -> TextOutput[Any]:
        def output(context: RunContext[Any], text: str) -> Any:
            if context.partial_output:
                return None
            earlier, last = _history(context.messages), context.messages[-1]
            # The last message is this response, except under `run_stream`, which adds it later.
            if isinstance(last, m.ModelResponse):
                if not played_in(last.metadata):
                    raise UserError("this output_type works only with its LndlModel as the model")
                if error := earlier.pop()["error"]:
                    raise ModelRetry(error)
            with suppress(KeyError):
                return self._answer.pop((context.run_id, text))
            rounds = Rounds(self._target, (), earlier, **self._lndl_settings)
            verdict = rounds.read(Reply(text), context.validation_context)
            if error := verdict.played["error"]:
                raise ModelRetry(error)
            return verdict.value

        return TextOutput(output)

    def prepare_messages(
        self,
        messages: list[m.ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[m.ModelMessage]:
        return super().prepare_messages(
            list(map(_with_plain_feedback, messages)), model_request_parameters
        )

    async def request(
        self,
        messages: list[m.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> m.ModelResponse:
        rounds, sent = self._in_lndl(messages, model_settings, model_request_parameters)
        return self._played(rounds, await super().request(*sent))

    async def count_tokens(
        self,
        messages: list[m.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> RequestUsage:
        sent = self._in_lndl(messages, model_settings, model_request_parameters)[1]
        return await super().count_tokens(*sent)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[m.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        rounds, sent = self._in_lndl(messages, model_settings, given := model_request_parameters)

        def finish(response: m.ModelResponse) -> m.ModelResponse:
            response = self._played(rounds, response, run_context)
            if _history([response])[0]["error"]:  # hide refused text from `run_stream`
                return replace(response, parts=[*_other_parts(response), m.TextPart(_REFUSED)])
            return response

        if rounds.takes_prose:
            async with super().request_stream(*sent, run_context) as stream:
                yield ProseStream(stream, given, finish, rounds.has_tools)
        else:
            whole = finish(await super().request(*sent))
            yield CompletedStreamedResponse(
                whole, model_request_parameters=given, replay_events=True
            )

    def _in_lndl(
        self,
        messages: list[m.ModelMessage],
        settings: ModelSettings | None,
        given: ModelRequestParameters,
    ) -> tuple[Rounds, tuple[list[m.ModelMessage], ModelSettings | None, ModelRequestParameters]]:
        """Builds the wrapped model's request, with the tools described in the system prompt."""
        if given.output_mode != "text":
            raise UserError("give the agent this model's own output_type")
        choice = {**(self.wrapped.settings or {}), **(settings or {})}.get("tool_choice")
        tools = [
            {"name": t.name, "description": t.description, "parameters": t.parameters_json_schema}
            for t in given.function_tools
            if (not t.defer_loading or t.name in given.revealed_tool_names)
            and _allows(choice, t.name)
        ]
        rounds = Rounds(self._target, tools, _history(messages), **self._lndl_settings)
        shown, system = _one_system_message(_as_text(messages, rounds), given, rounds.guidance)
        parameters = replace(
            given,
            function_tools=[],
            revealed_tool_names=set(),
            introduced_tool_names=set(),
            instruction_parts=[system],
        )
        settings = settings if choice is None else {**(settings or {}), "tool_choice": "auto"}
        return rounds, (shown, settings, parameters)

    def _played(
        self, rounds: Rounds, response: m.ModelResponse, run: RunContext[Any] | None = None
    ) -> m.ModelResponse:
        reply, run = _reply(response, self._reader), run or get_current_run_context()
        played, calls, value = rounds.read(reply, run.validation_context if run else None)
        if run and not (calls or played["error"]):
            self._answer = {(run.run_id, played["reply"]): value}
        parts = _other_parts(response)
        parts += [
            m.ToolCallPart(c.function, exact_numbers.replace_exact(c.arguments, _decimal), identity)
            for identity, c in calls.items()
        ]
        if not calls:  # with calls, omit the text: a streamed run would treat it as the answer
            # Pass the reply's text on unchanged, since `output_type` compiles the answer from it.
            parts.append(m.TextPart(reply.text or NO_TEXT))
        metadata = {**(response.metadata or {}), KEY: played, **_identified_texts(response)}
        return replace(response, parts=parts, metadata=metadata)


def _with_plain_feedback(message: m.ModelMessage) -> m.ModelMessage:
    """Turns retry feedback into a plain user message, as every other adapter sends it.

    pydantic-ai would wrap it in markup, and add an explanation of that to the system prompt. The
    changed prompt misses the provider's cache, and breaks the signatures of earlier thinking.
    """
    if isinstance(message, m.ModelResponse):
        return message
    parts = [
        m.UserPromptPart(_feedback_text(part), timestamp=part.timestamp)
        if isinstance(part, m.RetryFeedbackPart)
        else part
        for part in message.parts
    ]
    return replace(message, parts=parts)


def _feedback_text(part: m.RetryFeedbackPart) -> str:
    if isinstance(part.content, str):
        return part.content
    return "\n".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in part.content)


def _allows(choice: Any, name: str) -> bool:
    names = getattr(choice, "function_tools", choice)
    return name in names if isinstance(names, list) else names != "none"


def _identified_texts(response: m.ModelResponse) -> dict[str, Any]:
    """Returns each text part's id and phase, which a provider needs when reasoning is resent."""
    parts = [part for part in response.parts if not isinstance(part, m.ToolCallPart)]
    texts = [
        [
            place,
            in_history(p.content),
            p.id,
            p.provider_name,
            (p.provider_details or {}).get("phase"),
        ]
        for place, p in enumerate(parts)
        if isinstance(p, m.TextPart)
    ]
    return {_TEXTS: texts} if any(text[2] or text[4] for text in texts) else {}


def _as_written(response: m.ModelResponse, played: Played) -> m.ModelResponse:
    parts = _other_parts(response)
    whole = [[len(parts), in_history(played["reply"]), None, None, None]]
    for place, text, identity, provider, phase in (response.metadata or {}).get(_TEXTS, whole):
        details = {"phase": phase} if phase else None
        parts.insert(
            place, m.TextPart(text, id=identity, provider_name=provider, provider_details=details)
        )
    return replace(response, parts=parts)


def _decimal(number: exact_numbers.ExactFloat) -> float | Decimal:
    """Returns a `Decimal`, which a history saves as a string, if a float would lose digits."""
    return Decimal(number.digits) if exact_numbers.is_rounded(number.digits) else number


def _reply(response: m.ModelResponse, reader: ReplyReader) -> Reply:
    # The provider's own reason comes first: pydantic-ai turns one that it doesn't know into None.
    cut = reader.cut(response.provider_details, {"finish_reason": response.finish_reason})
    if response.finish_reason == "content_filter" or reader.refusal(cut):
        raise ContentFilterError("The provider's content filter stopped the reply.")
    return Reply(
        text_in(response),
        truncated=cut or response.state != "complete",
        tool_calls=[(call.tool_name, call.args or {}) for call in response.tool_calls],
    )


def _one_system_message(
    messages: list[m.ModelMessage], given: ModelRequestParameters, guidance: str
) -> tuple[list[m.ModelMessage], m.InstructionPart]:
    """Returns the messages without their system prompts, and one instruction that merges them.

    Each prompt and instruction would be a system message, and some chat templates refuse a second.
    """
    opening: list[m.SystemPromptPart] = []
    later: list[m.SystemPromptPart] = []
    others: list[m.ModelMessage] = []
    for message in messages:
        if isinstance(message, m.ModelResponse):
            others.append(message)
            continue
        prompts = later if others else opening
        prompts += [part for part in message.parts if isinstance(part, m.SystemPromptPart)]
        if rest := [part for part in message.parts if not isinstance(part, m.SystemPromptPart)]:
            others.append(replace(message, parts=rest))
    instructions = given.instruction_parts or ()
    texts = [*(part.content for part in opening), *(part.content for part in instructions)]
    text = "\n\n".join([*texts, guidance, *(part.content for part in later)])
    return others, m.InstructionPart(text, dynamic=any(part.dynamic for part in instructions))


def _other_parts(response: m.ModelResponse) -> list[m.ModelResponsePart]:
    """Returns the parts that are neither text nor tool calls, such as thinking."""
    return [part for part in response.parts if not isinstance(part, m.TextPart | m.ToolCallPart)]


def _history(messages: list[m.ModelMessage]) -> list[Played]:
    responses = (each for each in messages if isinstance(each, m.ModelResponse))
    return [played for each in responses if (played := played_in(each.metadata))]


def _as_text(messages: list[m.ModelMessage], rounds: Rounds) -> list[m.ModelMessage]:
    """Restores the model's LNDL replies, and merges each round's results into one user prompt."""
    shown: list[m.ModelMessage] = []
    played = None
    for message in messages:
        if isinstance(message, m.ModelResponse):
            played = played_in(message.metadata)
            if played:
                message = _as_written(message, played)
        elif played:
            returns = (part for part in message.parts if isinstance(part, m.ToolReturnPart))
            if ours := [part for part in returns if part.tool_call_id in played["aliases"]]:
                others = [part for part in message.parts if not any(part is o for o in ours)]
                message = replace(message, parts=[_results(ours, played, rounds), *others])
        shown.append(message)
    return shown


def _results(returns: list[m.ToolReturnPart], played: Played, rounds: Rounds) -> m.UserPromptPart:
    results, files = [], []
    for part in returns:
        text, attached = part.model_response_str_and_user_content(wrap_if_error=False)
        status = _STATUSES.get(part.outcome, "failed")
        results.append((part.tool_call_id, part.tool_name, status, text))
        files += attached
    report = rounds.report(played, results)
    return m.UserPromptPart([report, *files] if files else report)

"""The messages of a turn: the host's own, those of its rounds, and the next turn's history."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from lndl_compiler.internal import exact_numbers, round_report, text_of

from ..contract import Contract
from ..policy import is_agent
from ..prompting.sending import in_history, joined
from .batch import INTERRUPTED
from .memory import take_over
from .repeats import PastRound
from .state import BatchCall, Content, State

Message = dict[str, Any]
Instruction = str | Sequence[Any]


def opening_state(
    contract: Contract,
    instruction: Instruction,
    system: str | None,
    history: Iterable[Mapping[str, Any]] | None,
    kept: Mapping[str, Any] | None,
) -> State:
    if not isinstance(system, str | None):
        raise TypeError(f"`system` is a str, not {type(system).__name__}")
    content = _content(instruction)
    systems: list[Any] = [system or ""]
    earlier = []
    for message in _messages(history):
        if message.get("role") == "system":
            # The message may come from `Turn.messages`, so our guidance is stripped from it.
            systems += _system_parts(message, contract.guidance)
        else:
            earlier.append(message)
    shown = [result.alias for message in earlier for result in _results_in(message)]
    is_only_round = contract.policy.round_budget == 1 and contract.tools
    if isinstance(content, str):
        # Some chat templates refuse two user messages in a row.
        if earlier and _results_in(earlier[-1]):
            content = f"{earlier.pop()['content']}\n\n{content}"
        content = f"{content}\n\n{_last_round(contract)}" if is_only_round else content
    elif is_only_round:  # content parts vary by provider, so the notice goes in the system prompt
        systems.append(_last_round(contract))
    is_conversation = system is not None or history is not None or not isinstance(content, str)
    state = State(
        instruction=content,
        instruction_later=content,
        system=_one_content(systems),
        history=earlier if is_conversation or kept is not None else None,
    )
    take_over(state, kept, shown if is_agent(contract.policy) else [], contract.policy)
    return state


def request_messages(guidance: str, state: State) -> list[Message]:
    own = [state.system] if isinstance(state.system, str) else state.system
    system = _one_content([*own, guidance])
    messages = [{"role": "system", "content": system}, *_transcript(state)]
    if state.phase in ("instruction", "reply"):
        messages.append({"role": "user", "content": deepcopy(state.instruction)})
    return messages


def outcome_messages(state: State) -> list[Message]:
    """Returns the next turn's history, including any results that the model has not seen."""
    messages = _transcript(state)
    if state.phase in ("instruction", "reply"):
        messages.append({"role": "user", "content": deepcopy(state.instruction_later)})
    elif state.batch:
        shown = batch_text(list(map(_as_it_was_left, state.batch)))
        messages.append({"role": "user", "content": joined([shown])})
    return messages


def _as_it_was_left(batched: BatchCall) -> BatchCall:
    if batched.status != "waiting":
        return batched
    has_begun = batched.begun or batched.was_aborted
    status, shown = ("interrupted", INTERRUPTED) if has_begun else ("skipped", "The turn ended.")
    return batched.model_copy(update={"status": status, "shown": shown})


def _transcript(state: State) -> list[Message]:
    messages = list(state.history or ())
    for played in state.rounds:
        messages.append({"role": "user", "content": played.asked})
        phase = {"phase": played.reply_phase} if played.reply_phase else {}
        messages.append({"role": "assistant", "content": in_history(played.reply), **phase})
    return deepcopy(messages)


def past_rounds(state: State) -> Iterator[PastRound]:
    """Yields the rounds of this turn and then of earlier turns, the latest first."""
    told = state.instruction_later
    for played in reversed(state.rounds):
        report = round_report.read_report(text_of(told) or "")
        yield PastRound(played.reply, report, played.calls_digest, played.was_questioned)
        told = played.asked
    for message in reversed(state.history or ()):
        if message.get("role") == "assistant":
            report = round_report.read_report(text_of(told) or "")
            yield PastRound(text_of(message.get("content")) or "", report)
        told = message.get("content") or ""


def _results_in(message: Message) -> list[round_report.ShownResult]:
    content = message.get("content")
    is_text = message.get("role") == "user" and isinstance(content, str)
    return round_report.read_report(str(content)).results if is_text else []


def _content(instruction: Instruction) -> Content:
    if isinstance(instruction, str):
        return instruction
    if not isinstance(instruction, list | tuple):
        kind = type(instruction).__name__
        raise TypeError(f"an instruction is a str or a list of content parts, not {kind}")
    if any(isinstance(part, dict) and "role" in part for part in instruction):
        raise TypeError("an instruction holds content parts; pass earlier messages as `history`")
    return _copied(instruction, "content part")


def _messages(history: Iterable[Mapping[str, Any]] | None) -> list[Message]:
    messages = _copied(history or (), "history message")
    if not all(isinstance(message, dict) for message in messages):
        raise TypeError("`history` is a list of messages, each a dict such as {role, content}")
    return messages


def _copied(items: Iterable[Any], noun: str) -> list[Any]:
    listed = list(items)
    for number, item in enumerate(listed, 1):
        if not exact_numbers.is_json(item):
            raise TypeError(
                f"{noun} {number} is not plain JSON data, so the turn could not be saved; "
                "give dicts and lists, with bytes in base64"
            )
    return deepcopy(listed)


def _system_parts(message: Message, guidance: str) -> list[Any]:
    """Returns a system message's parts as text. A part with `cache_control` etc. stays a dict."""
    content, parts = message.get("content"), []
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(text := part.get("text") if isinstance(part, dict) else part, str):
            raise TypeError("a system message in `history` holds only text")
        is_plain = not isinstance(part, dict) or part.keys() <= {"type", "text"}
        parts.append(text.removesuffix(guidance).rstrip() if is_plain else part)
    return parts


def _one_content(parts: list[Any]) -> Content:
    parts = [part for at, part in enumerate(parts) if part and part not in parts[:at]]
    if all(isinstance(part, str) for part in parts):
        return joined(parts)
    return [{"type": "text", "text": joined([p])} if type(p) is str else deepcopy(p) for p in parts]


def _answer_now(contract: Contract) -> str:
    return "answer now." if contract.prose_key else "answer now, with `OUT`."


def _last_round(contract: Contract) -> str:
    return f"This is the last round: {_answer_now(contract)}"


def later_instruction(contract: Contract, state: State) -> tuple[str, str]:
    """Returns two versions of the next user message: with the last reply's error, and without."""
    policy, played, number = contract.policy, state.rounds[-1], len(state.rounds) + 1
    report = [batch_text(state.batch)] if state.batch else []
    report += [*_offers(contract, state), *played.notices]
    closing = [] if is_agent(policy) else [f"Round {number} of {policy.round_budget}."]
    if number == policy.round_budget:
        closing.append(_last_round(contract))
    elif state.calls_run == policy.max_total_calls:
        closing.append(f"No calls are left: {_answer_now(contract)}")
    closing = [" ".join(closing)] if closing else []
    if played.error is None:
        text = joined([*report, *closing])
        return text, text
    refusal = round_report.refusal(bool(state.batch), bool(state.draft or state.cut_prose))
    return (
        joined([*report, f"{refusal}\n{played.error}", *closing]),
        joined([*report, refusal, *closing]),
    )


def _offers(contract: Contract, state: State) -> Iterator[str]:
    """Yields, for each long result that is kept, the call that fetches its next part."""
    for batched in state.batch:
        if (name := batched.part_of) and name in state.kept:
            call = f'{contract.paging_tool}(result="{name}",part={batched.part + 1})'
            yield f"For more of {name}: <lact {name}_{batched.part + 1}>{call}</lact>"


def batch_text(batch: list[BatchCall]) -> str:
    return round_report.results_text(
        [round_report.ShownResult(s.alias, s.status, s.shown, s.extent) for s in batch]
    )

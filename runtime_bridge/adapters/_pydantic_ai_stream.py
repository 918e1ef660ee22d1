"""A pydantic-ai response stream that shows a prose answer and hides LNDL tags."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from pydantic_ai import messages as m
from pydantic_ai.models import CompletedStreamedResponse, ModelRequestParameters, StreamedResponse

from lndl_compiler.internal import OpenProse, text_of

#: How many characters of prose to hold back in case a call follows them, since pydantic-ai's
#: `run_stream` takes any text as the final answer.
_LONGEST_LEAD_IN = 200


def text_in(response: m.ModelResponse) -> str:
    blocks = [
        {"text": part.content, "id": part.id, "phase": (part.provider_details or {}).get("phase")}
        if isinstance(part, m.TextPart)
        else {"type": part.part_kind}
        for part in response.parts
    ]
    return text_of(blocks) or ""


class ProseStream(CompletedStreamedResponse):
    """Streams the prose so far. Once `stream` ends, `finish` builds the final response."""

    def __init__(
        self,
        stream: StreamedResponse,
        parameters: ModelRequestParameters,
        finish: Callable[[m.ModelResponse], m.ModelResponse],
        may_call: bool,
    ) -> None:
        opening = replace(stream.get(), parts=[])
        super().__init__(opening, model_request_parameters=parameters, replay_events=True)
        self._stream, self._finish, self._held = stream, finish, _LONGEST_LEAD_IN * may_call

    async def _get_event_iterator(self) -> AsyncIterator[m.ModelResponseStreamEvent]:
        prose, fed, shown = OpenProse(), 0, ""
        async for _ in self._stream:
            text = text_in(so_far := self._stream.get())
            prose.feed(text[fed:])
            fed, grown = len(text), prose.text
            if len(grown) > max(len(shown), self._held) and grown.startswith(shown):
                self.response = replace(so_far, parts=[m.TextPart(grown)])
                for event in self._text_events(grown[len(shown) :]):
                    yield event
                shown = grown
        self.response = self._finish(self._stream.get())
        self.state = self.response.state
        prose.finish()
        for part in self.response.parts:
            if not (shown and isinstance(part, m.TextPart)):
                yield self._parts_manager.handle_part(vendor_part_id=None, part=part)
            elif prose.text.startswith(shown):
                for event in self._text_events(prose.text[len(shown) :]):
                    yield event

    def _text_events(self, text: str) -> list[m.ModelResponseStreamEvent]:
        events = self._parts_manager.handle_text_delta(vendor_part_id="prose", content=text)
        return list(events) if text else []

    async def close_stream(self) -> None:
        await self._stream.cancel()

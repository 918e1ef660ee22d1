"""All that `runtime_bridge` takes from the compiler beyond its exports. It is no promise."""

from .as_json import diagnostic_json, json_text, result_json, value_json
from .assembly.analysis import analyse
from .assembly.scalars import NO_READING, from_text
from .assembly.shapes import Mapping, Model, Scalar, Shape, Union, is_container, without_null
from .assembly.target import Target
from .decoding.expressions import example
from .decoding.regexes import UnsupportedError, from_regex
from .decoding.schemas import alternatives, merged
from .diagnostics import CALL_DOUBTS, Message, Problem, Report, Span, printable, quote, quote_all
from .logs.lines import bounded_lines
from .logs.providers import CUT_REASONS, lookup, text_at
from .syntax.calls import POSITIONAL
from .syntax.fences import find_blocks
from .syntax.foreign import (
    ForeignCall,
    as_lact,
    call_text,
    foreign_call_message,
    json_object,
    read_foreign_call,
)
from .syntax.nodes import Argument, Call, Group, Literal, note_key, walk
from .tools.definitions import Tool, read_tools

__all__ = [
    "CALL_DOUBTS",
    "CUT_REASONS",
    "NO_READING",
    "POSITIONAL",
    "Argument",
    "Call",
    "ForeignCall",
    "Group",
    "Literal",
    "Mapping",
    "Message",
    "Model",
    "Problem",
    "Report",
    "Scalar",
    "Shape",
    "Span",
    "Target",
    "Tool",
    "Union",
    "UnsupportedError",
    "alternatives",
    "analyse",
    "as_lact",
    "bounded_lines",
    "call_text",
    "diagnostic_json",
    "example",
    "find_blocks",
    "foreign_call_message",
    "from_regex",
    "from_text",
    "is_container",
    "json_object",
    "json_text",
    "lookup",
    "merged",
    "note_key",
    "printable",
    "quote",
    "quote_all",
    "read_foreign_call",
    "read_tools",
    "result_json",
    "text_at",
    "value_json",
    "walk",
    "without_null",
]

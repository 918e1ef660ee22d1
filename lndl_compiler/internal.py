"""All that `runtime_bridge` takes from the compiler beyond its exports. It is no promise."""

from . import prompt
from .as_json import diagnostic_json, json_text, result_json, value_json
from .assembly.arguments import note_text
from .assembly.results import as_fields, passed
from .assembly.scalars import NO_READING
from .assembly.supplied_answers import answer_in_call
from .decoding.dialects import FORMS
from .diagnostics import CALL_DOUBTS, printable, quote, quote_all
from .exact_numbers import (
    ExactFloat,
    exact_json,
    from_exact_json,
    is_rounded,
    replace_exact,
    unrounded,
)
from .hosting import (
    carried_arguments,
    compile_or_raise,
    foreign_calls,
    next_calls,
    preview_stream,
    reading_of,
    target_of,
    waiting_calls,
)
from .logs.lines import bounded_lines
from .providers.finish_reasons import as_cut, is_overflow
from .providers.replies import NativeCall, ReplyReader
from .round_report import ANSWER_REFUSED, REPLY_REFUSED, ShownResult, read_report, results_text
from .syntax.nodes import Group, Literal, Reference, note_key, walk
from .targets.analysis import analyse
from .targets.functions import has_decimals
from .targets.target import Target
from .targets.tools import Tool, read_tools
from .tools.foreign_calls import Foreign
from .writer.outline import Outline, is_echo

__all__ = [
    "ANSWER_REFUSED",
    "CALL_DOUBTS",
    "FORMS",
    "NO_READING",
    "REPLY_REFUSED",
    "ExactFloat",
    "Foreign",
    "Group",
    "Literal",
    "NativeCall",
    "Outline",
    "Reference",
    "ReplyReader",
    "ShownResult",
    "Target",
    "Tool",
    "analyse",
    "answer_in_call",
    "as_cut",
    "as_fields",
    "bounded_lines",
    "carried_arguments",
    "compile_or_raise",
    "diagnostic_json",
    "exact_json",
    "foreign_calls",
    "from_exact_json",
    "has_decimals",
    "is_echo",
    "is_overflow",
    "is_rounded",
    "json_text",
    "next_calls",
    "note_key",
    "note_text",
    "passed",
    "preview_stream",
    "printable",
    "prompt",
    "quote",
    "quote_all",
    "read_report",
    "read_tools",
    "reading_of",
    "replace_exact",
    "result_json",
    "results_text",
    "target_of",
    "unrounded",
    "value_json",
    "waiting_calls",
    "walk",
]

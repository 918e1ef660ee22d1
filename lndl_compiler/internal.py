"""The private compiler names that `runtime_bridge` imports. They may change in any release."""

from .assembly.calls import Foreign
from .assembly.labelled_rows import NamedItems, distinct_keys
from .assembly.results import as_fields, by_position, fitted, passed
from .assembly.scope import NOTE_PREFIX, HostValue, note_text
from .checks.prose import ANSWER_KEY, prose_key, without_reasoning
from .codes import Trait
from .diagnostics import Message, printable, quote, quote_all
from .logs.lines import bounded_lines
from .parsed_reply import ParsedReply
from .passes import Compiled, Passes
from .prompting import prompt, round_report
from .prompting.outline import Outline, is_echo
from .prompting.signatures import signatures
from .providers.finish_reasons import as_cut, halt_of
from .providers.replies import NativeCall, ReplyReader
from .providers.responses import text_of
from .reply.foreign import call_text
from .streaming.items import Items, corrected
from .streaming.open_prose import OpenProse
from .syntax import exact_numbers
from .syntax.grammar import pattern
from .targets.functions import has_decimals
from .targets.shapes import holds_list, holds_rows
from .targets.target import Prepared
from .targets.tools import Tool, read_tools
from .writer import as_json
from .writer.compact_form import DataForm
from .writer.headers import Column, header
from .writer.spelling import key_text

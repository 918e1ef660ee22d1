"""The table of codes: each one's name, its traits, and the exception that it raises.

linting/rules.toml has the explanation that users read.
"""

from enum import Flag, StrEnum, auto


class Trait(Flag):
    #: `allow=` may list this code. Allowing any code but `bare-json` loses data.
    ALLOWABLE = auto()
    #: The text is ambiguous. Compiler passes only warn of it, as the lionagi-compatible API
    #: expects, but the final `Result` reports it as an error. See `Problem.refuses`.
    DOUBT = auto()
    #: The code means that the reply was cut off.
    CUT = auto()
    #: A cut inside a tag can cause this error. In that case, the cut is reported instead.
    AFTER_A_CUT = auto()
    #: Nothing later in the stream can fix the error, so it can be reported early.
    FINAL = auto()
    #: The rest of a stream may make the error go away, so it is not reported early.
    PREMATURE = auto()
    #: The error is about one value. The linter ignores it if the value has a template placeholder.
    OF_A_VALUE = auto()
    #: The error depends on the whole reply. The linter ignores it if a placeholder may add tags.
    OF_THE_WHOLE = auto()
    #: The error may come from a duplicate. The linter ignores it in a template that isn't Jinja,
    #: since it then reads both branches of each `if`.
    REPETITION = auto()
    #: The host's policy, not the compiler, decides whether to refuse a reply with this error.
    UP_TO_THE_HOST = auto()
    #: The error may be spurious: the reply may name a real result that the compiler was not given.
    UNKNOWN_NAME = auto()


class Code(StrEnum):
    traits: Trait
    #: The exception that this code raises, as the name of a class in errors.py.
    exception: str

    def __new__(
        cls, name: str, traits: Trait | None = None, exception: str = "LNDLError"
    ) -> "Code":
        code = str.__new__(cls, name)
        code._value_, code.traits, code.exception = name, traits or Trait(0), exception
        return code

    NO_LNDL = "no-lndl", Trait.OF_THE_WHOLE | Trait.UP_TO_THE_HOST
    TRUNCATED = "truncated", Trait.CUT | Trait.PREMATURE, "ParseError"
    SYNTAX = "syntax", Trait.AFTER_A_CUT | Trait.FINAL | Trait.OF_A_VALUE, "ParseError"
    UNCLOSED_TAG = "unclosed-tag", Trait.AFTER_A_CUT, "ParseError"
    STRAY_CLOSING_TAG = "stray-closing-tag", None, "ParseError"
    UNCLOSED_OUT = "unclosed-out", Trait.ALLOWABLE | Trait.CUT | Trait.FINAL, "ParseError"
    MISSING_OUT = "missing-out", Trait.OF_THE_WHOLE
    MULTIPLE_OUT = "multiple-out", Trait.ALLOWABLE | Trait.REPETITION, "ParseError"
    DUPLICATE_ALIAS = "duplicate-alias", Trait.REPETITION, "ParseError"
    DUPLICATE_KEY = "duplicate-key", Trait.FINAL | Trait.REPETITION, "ParseError"
    DUPLICATE_NOTE = "duplicate-note", Trait.REPETITION, "ParseError"
    UNDECLARED_ALIAS = (
        "undeclared-alias",
        Trait.OF_THE_WHOLE | Trait.UNKNOWN_NAME,
        "MissingLvarError",
    )
    MISSING_NOTE = (
        "missing-note",
        Trait.ALLOWABLE | Trait.OF_THE_WHOLE | Trait.UNKNOWN_NAME,
        "MissingLvarError",
    )
    MISSING_FIELD = "missing-field", None, "MissingFieldError"
    UNKNOWN_FIELD = "unknown-field", Trait.ALLOWABLE
    TYPE_MISMATCH = "type-mismatch", Trait.OF_A_VALUE, "TypeMismatchError"
    TOO_MANY_VALUES = "too-many-values", Trait.OF_A_VALUE
    UNKEYED_VALUE = "unkeyed-value", Trait.ALLOWABLE | Trait.OF_A_VALUE
    AMBIGUOUS_VALUE = "ambiguous-value", Trait.OF_A_VALUE
    INVALID_VALUE = "invalid-value", Trait.OF_A_VALUE
    INVALID_CALL = (
        "invalid-call",
        Trait.OF_A_VALUE | Trait.OF_THE_WHOLE | Trait.UNKNOWN_NAME,
        "InvalidConstructorError",
    )
    AMBIGUOUS_CALL = "ambiguous-call", Trait.PREMATURE | Trait.OF_THE_WHOLE
    UNKNOWN_TOOL = "unknown-tool"
    UNKNOWN_ARGUMENT = "unknown-argument", Trait.OF_A_VALUE
    MISSING_ARGUMENT = "missing-argument"
    INVALID_ARGUMENT = "invalid-argument", Trait.OF_A_VALUE
    FOREIGN_CALL = "foreign-call", Trait.UP_TO_THE_HOST
    TOO_LARGE = "too-large"
    TOO_DEEP = "too-deep", None, "ParseError"
    BAD_RECORD = "bad-record"
    ROW_LENGTH = "row-length", Trait.FINAL
    INVALID_EDIT = "invalid-edit"
    LOST_ITEMS = "lost-items"
    REPEATED_ITEMS = "repeated-items"

    UNUSED_DECLARATION = "unused-declaration", Trait.OF_THE_WHOLE
    UNCHECKED_LNDL = "unchecked-lndl"
    DECLARATION_AFTER_OUT = "declaration-after-out", Trait.REPETITION
    UNCLOSED_FENCE = "unclosed-fence"
    TAG_IN_VALUE = "tag-in-value", Trait.DOUBT
    QUOTED_ALIAS = "quoted-alias"
    SPLIT_LINES = "split-lines"
    SUSPICIOUS_ESCAPE = "suspicious-escape", Trait.DOUBT
    RESERVED_ALIAS = "reserved-alias"
    CALL_IN_SENTENCE = "call-in-sentence", Trait.DOUBT | Trait.OF_THE_WHOLE
    UNREAD_CALL = "unread-call", Trait.DOUBT | Trait.PREMATURE
    LABEL_CONFLICT = "label-conflict", Trait.DOUBT

    CURLY_TAG = "curly-tag"
    XML_ATTRIBUTES = "xml-attributes"
    MISSING_ANGLE = "missing-angle"
    MISPLACED_ANGLE = "misplaced-angle"
    NOTE_CASE = "note-case"
    OUT_SPACE = "out-space"
    EQUALS_FOR_COLON = "equals-for-colon"
    FULL_WIDTH_PUNCTUATION = "full-width-punctuation"
    CURLY_QUOTES = "curly-quotes"
    UNICODE_MINUS = "unicode-minus"
    BARE_JSON = "bare-json", Trait.ALLOWABLE


#: Maps the code of an error in a value to the code used when the value is a call's argument.
IN_AN_ARGUMENT = {
    Code.UNDECLARED_ALIAS: Code.INVALID_CALL,
    Code.UNKNOWN_FIELD: Code.UNKNOWN_ARGUMENT,
    Code.INVALID_VALUE: Code.INVALID_ARGUMENT,
    Code.TOO_MANY_VALUES: Code.INVALID_ARGUMENT,
    Code.UNKEYED_VALUE: Code.INVALID_ARGUMENT,
}


def codes_with(trait: Trait) -> frozenset[Code]:
    return frozenset(code for code in Code if trait in code.traits)

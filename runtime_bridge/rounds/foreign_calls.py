"""Names that the adapters still import from here."""

from collections.abc import Collection

from lndl_compiler import internal
from lndl_compiler.internal import native_arguments as native_arguments

from ..contract import Contract
from ..values import Reply


def foreign_calls(
    contract: Contract, reply: Reply, taken: Collection[str]
) -> list[internal.Foreign]:
    return internal.foreign_calls(contract.compiler, reply.text or "", reply.tool_calls, taken)

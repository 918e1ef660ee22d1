"""A small project, and an editor that has it open."""

import asyncio
import sys

from lsprotocol import types as lsp

COMMAND = [sys.executable, "-c", "from lndl_compiler.cli.main import main; main()", "server"]
SCHEMA = """
import os, pathlib
from pydantic import BaseModel, Field
from parts import Line
print("noise"); os.system("echo more noise"); pathlib.Path("ran").touch()

class Order(BaseModel):
    lines: list[Line]
    total: int = Field(0, description="In cents.")

def stock(item: str, shop: int = 1) -> int:
    "How many are left."
"""
PARTS = "from pydantic import BaseModel\nclass Line(BaseModel):\n    qty: int\n"
SETTINGS = '[tool.lndl]\nschema = "order.py:Order"\ntools = "order.py:stock"\nexclude = ["old"]\n'


def write_project(folder):
    for name, text in {"order.py": SCHEMA, "parts.py": PARTS, "pyproject.toml": SETTINGS}.items():
        (folder / name).write_text(text)


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.version = client, folder, 0

    async def start(self, trusted=None, encoding="utf-16"):
        general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        options = {"trusted": [str(self.folder)] if trusted is None else trusted}
        await self.client.initialize_session(
            lsp.InitializeParams(
                lsp.ClientCapabilities(general=general),
                root_uri=self.folder.as_uri(),
                initialization_options=options,
            )
        )

    async def open(self, name, text):
        self.document = lsp.TextDocumentIdentifier((self.folder / name).as_uri())
        item = lsp.TextDocumentItem(self.document.uri, "text", 0, text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return await self.codes()

    def type(self, text):
        self.version += 1
        document = lsp.VersionedTextDocumentIdentifier(self.version, self.document.uri)
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def at(self, marked):
        """Types `marked` less its `|`, and returns the document and the place of that."""
        self.type(marked.replace("|", ""))
        lines = marked.partition("|")[0].split("\n")
        return self.document, lsp.Position(len(lines) - 1, len(lines[-1]))

    async def codes(self):
        waiting = self.client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        self.published = await asyncio.wait_for(waiting, 60)
        return [each.code for each in self.published.diagnostics]

    async def actions(self, only=None):
        everywhere = lsp.Range(lsp.Position(0, 0), lsp.Position(99, 0))
        params = lsp.CodeActionParams(self.document, everywhere, lsp.CodeActionContext([], only))
        return await self.client.text_document_code_action_async(params)

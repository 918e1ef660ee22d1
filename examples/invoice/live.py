"""Fills in an invoice on the terminal while a recorded, model-written reply streams.

python3 run python examples/invoice/live.py
"""

import time
from pathlib import Path

from rich.console import Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text
from schema import Invoice

from lndl_compiler import Compiler


def cell(value):
    """A model's text stays text: no markup, and no control characters."""
    return Text("".join(char if char.isprintable() else " " for char in str(value)))


def view(invoice, status):
    vendor = invoice.get("vendor", {})
    header = Table.grid(padding=(0, 2))
    for label, value in {
        "Number": invoice.get("number", ""),
        "Issued": invoice.get("issued", ""),
        "Vendor": vendor.get("name", ""),
        "Address": ", ".join(vendor.get("address", {}).values()),
        "Total": f"{invoice.get('total', '')} {invoice.get('currency', '')}",
    }.items():
        header.add_row(Text(label, "bold"), cell(value))
    lines = Table("Description", "Quantity", "Unit price", expand=True)
    for line in invoice.get("lines", []):
        lines.add_row(*(cell(line.get(k, "")) for k in ("description", "quantity", "unit_price")))
    return Panel(Group(header, lines), title="Invoice", subtitle=status, width=72)


def main(delay=0.02):
    reply = Path(__file__).with_name("reply.txt").read_text(encoding="utf-8")
    stream = Compiler(Invoice).stream()
    with Live(view({}, "waiting"), refresh_per_second=30) as live:
        for start in range(0, len(reply), 4):
            if stream.feed(reply[start : start + 4]):
                live.update(view(stream.partial, "writing"))
            time.sleep(delay)
        live.update(view(stream.partial, "validated" if stream.close().ok else "refused"))


if __name__ == "__main__":
    main()

"""Read-only tools: for the folder `files`, which they can't leave, and for made-up orders."""

from pathlib import Path

from pydantic import BaseModel

from runtime_bridge import ToolError

ROOT = Path(__file__).with_name("files").resolve()


def list_files() -> list[str]:
    """The path of every file."""
    inside = (file for file in ROOT.rglob("*") if file.resolve().is_relative_to(ROOT))
    return sorted(file.relative_to(ROOT).as_posix() for file in inside if file.is_file())


def read_file(path: str) -> str:
    """The text of one file."""
    if path.removeprefix("./") not in list_files():
        raise ToolError(f"There is no file {path}. There are: {', '.join(list_files())}")
    return (ROOT / path).read_text(encoding="utf-8")


def search(text: str) -> list[str]:
    """The lines that hold `text`, in all the files, ignoring case."""
    return [
        f"{path}:{number}: {line}"
        for path in list_files()
        for number, line in enumerate(read_file(path).splitlines(), 1)
        if text.casefold() in line.casefold()
    ]


class User(BaseModel):
    id: int
    city: str


class Order(BaseModel):
    item: str
    price: int
    parcel_id: str


class Parcel(BaseModel):
    carrier: str
    status: str


USERS = {
    "ann@example.com": User(id=4172, city="Lyon"),
    "bo@example.com": User(id=9035, city="Turku"),
}
ORDERS = {
    4172: [
        Order(item="kettle", price=38, parcel_id="PCL-771"),
        Order(item="lamp", price=54, parcel_id="PCL-402"),
    ],
    9035: [Order(item="hammock", price=83, parcel_id="PCL-958")],
}
PARCELS = {
    "PCL-771": Parcel(carrier="Heron", status="held at customs"),
    "PCL-402": Parcel(carrier="Wren", status="delivered"),
    "PCL-958": Parcel(carrier="Otter", status="lost"),
}


def find_user(email: str) -> User:
    """The user with this email address."""
    return _entry(USERS, email, "user")


def list_orders(user_id: int) -> list[Order]:
    """A user's orders, the newest first."""
    return _entry(ORDERS, user_id, "user")


def track(parcel_id: str) -> Parcel:
    """Where a parcel is."""
    return _entry(PARCELS, parcel_id, "parcel")


def _entry(table, key, noun):
    if key not in table:
        raise ToolError(f"There is no {noun} {key}.")
    return table[key]


TOOLS = [list_files, read_file, search, find_user, list_orders, track]

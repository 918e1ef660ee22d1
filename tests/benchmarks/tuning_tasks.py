"""The 26 model-written tasks on which the guidance and the grammars are tuned."""

from datetime import date
from typing import Literal

from pydantic import Field, create_model


def model(name, /, **fields):
    listed = {key: kind if isinstance(kind, tuple) else (kind, ...) for key, kind in fields.items()}
    return create_model(name, **listed)


def get_weather(city: str):
    """The weather in a city."""


def multiply(a: int, b: int):
    """The product of two numbers."""


def read_file(path: str):
    """The text of a file."""


def set_light(room: Literal["kitchen", "hall", "bedroom"], on: bool):
    """Switch a room's light on or off."""


TOOLS = [get_weather, multiply, read_file, set_light]
Person = model("Person", name=str, age=int)
Book = model("Book", title=str, author=str, year=int)
Mood = model("Mood", sentiment=Literal["positive", "negative", "neutral"])
Fruits = model("Basket", fruits=list[str])
Team = model("Team", people=list[Person])
Meeting = model("Meeting", city=str, day=date)
Product = model("Product", name=str, price=float, in_stock=bool)
Contact = model("Contact", name=str, phone=(str | None, None))
Shop = model("Shop", name=str, address=model("Address", street=str, city=str))
Rating = model("Rating", stars=(int, Field(ge=1, le=5)))
Stock = model("Stock", counts=dict[str, int])
Dice = model("Dice", rolls=list[int])
Owner = model("Owner", pet=model("Cat", cat_name=str) | model("Car", brand=str))

EXTRACTIONS = [
    (Person, "Maria Lopez is 34 years old.", ["Maria Lopez", 34]),
    (Person, "At 71, Kenji Sato still runs daily.", ["Kenji Sato", 71]),
    (Book, "Frank Herbert published Dune in 1965.", ["Dune", "Frank Herbert", 1965]),
    (Book, "Emma, by Jane Austen, came out in 1815.", ["Emma", "Jane Austen", 1815]),
    (Mood, "I loved every minute of this film.", ["positive"]),
    (Mood, "The soup was cold and the waiter was rude.", ["negative"]),
    (Fruits, "She bought apples, pears and plums.", [["apples", "pears", "plums"]]),
    (Team, "Ann is 30 and Bob is 41.", [[{"name": "Ann", "age": 30}, {"name": "Bob", "age": 41}]]),
    (Meeting, "We meet in Oslo on 2026-03-14.", ["Oslo", "2026-03-14"]),
    (Product, "The Lamp costs 19.5 euros and is in stock.", ["Lamp", 19.5, True]),
    (Product, "The Chair, at 45 euros, is sold out.", ["Chair", 45, False]),
    (Contact, "Call Lena on 555-0134.", ["Lena", "555-0134"]),
    (Contact, "Omar left no number.", ["Omar", None]),
    (Shop, "Nook is on Mill Lane in York.", ["Nook", {"street": "Mill Lane", "city": "York"}]),
    (Rating, "I give it 4 stars out of 5.", [4]),
    (Stock, "We have 3 pens and 7 cups.", [{"pens": 3, "cups": 7}]),
    (Dice, "He rolled 6, then 2, then 5.", [[6, 2, 5]]),
    (Owner, "My cat is called Miso.", [{"cat_name": "Miso"}]),
]
CALLS = [
    ("What is the weather in Paris?", [("get_weather", {"city": "Paris"})]),
    ("Is it raining in Lima?", [("get_weather", {"city": "Lima"})]),
    ("Multiply 17 by 23.", [("multiply", {"a": 17, "b": 23})]),
    ("Read the file notes.txt.", [("read_file", {"path": "notes.txt"})]),
    ("Turn on the kitchen light.", [("set_light", {"room": "kitchen", "on": True})]),
    ("Turn off the light in the hall.", [("set_light", {"room": "hall", "on": False})]),
    ("Read a.txt and b.txt.", [("read_file", {"path": name}) for name in ("a.txt", "b.txt")]),
    ("Get the weather in Rome and Bern.", [("get_weather", {"city": c}) for c in ("Rome", "Bern")]),
]

"""38 model-written tasks to report on. Tune nothing on these, or write new ones afterwards."""

from datetime import date
from typing import Literal

from pydantic import Field

from .spent_tasks import listing, rows
from .tuning_tasks import model


def define_word(word: str):
    """What a word means."""


def add_to_cart(product: str, quantity: int):
    """Put a product in the shopping cart."""


def cancel_order(number: int):
    """Cancel an order."""


def set_fan(speed: Literal["low", "medium", "high"], swing: bool):
    """Set the fan's speed, and whether it swings."""


def rename_file(old: str, new: str):
    """Give a file a new name."""


TOOLS = [define_word, add_to_cart, cancel_order, set_fan, rename_file]
Song = model("Song", title=str, artist=str)
Laptop = model("Laptop", brand=str, memory_gb=int, price=float)
Weather = model("Weather", city=str, degrees=int, sky=Literal["sunny", "cloudy", "rainy"])
Language = model("Language", language=Literal["English", "French", "German"])
Pet = model("Pet", name=str, species=str, vaccinated=bool)
Guest = model("Guest", name=str, email=(str | None, None))
Deadline = model("Deadline", project=str, due=date)
Trip = model("Trip", traveller=str, cities=list[str])
Match = model("Match", winner=model("Side", team=str, goals=int), stadium=str)
Votes = model("Votes", votes=(dict[str, int], Field(description="Each option's votes")))
Lottery = model("Lottery", numbers=list[int])
Discount = model("Discount", code=str, percent=(int, Field(ge=0, le=100)))

Herd = listing("Herd", "animals", "Animal", species=str, count=int)
Race = listing("Race", "runners", "Runner", name=str, seconds=float)
Table = listing("Table", "elements", "Element", name=str, symbol=str, number=int)
Album = listing("Album", "tracks", "Track", title=str, minutes=int)
Rota = listing("Rota", "shifts", "Shift", person=str, day=str)
Garage = listing("Garage", "cars", "Car", make=str, colour=str, year=int)
Party = listing("Party", "guests", "Guest", name=str, attending=bool)
Rivers = listing("Rivers", "rivers", "River", name=str, kilometres=int)
Bugs = listing("Bugs", "bugs", "Bug", id=int, status=Literal["open", "closed"])
Board = listing("Board", "trains", "Train", destination=str, time=str, platform=int)
Bill = model("Bill", shop=str, items=list[model("Item", name=str, price=float)])
Boxes = listing("Boxes", "boxes", "Box", label=str, width=int, height=int, depth=int)

# fmt: off
RECORDS = [
    (Song, "Dolly Parton sings Jolene.", ["Jolene", "Dolly Parton"]),
    (Laptop, "This Lenovo has 16 GB of memory and costs 899.99.", ["Lenovo", 16, 899.99]),
    (Weather, "It is 23 degrees and sunny in Seville.", ["Seville", 23, "sunny"]),
    (Weather, "Rain all day in Bergen, at 7 degrees.", ["Bergen", 7, "rainy"]),
    (Language, "Ich habe heute keine Zeit.", ["German"]),
    (Pet, "Bruno the dog has had all his vaccinations.", ["Bruno", "dog", True]),
    (Guest, "Write to Tomas at tomas@example.com.", ["Tomas", "tomas@example.com"]),
    (Guest, "Greta has no email address.", ["Greta", None]),
    (Deadline, "Apollo is due on 3 November 2027.", ["Apollo", "2027-11-03"]),
    (Trip, "Yusuf visits Prague, Krakow and Riga.", ["Yusuf", ["Prague", "Krakow", "Riga"]]),
    (Match, "Ajax won with 3 goals at Wembley.", [{"team": "Ajax", "goals": 3}, "Wembley"]),
    (Votes, "Pizza got 9 votes and sushi got 5.", [{"Pizza": 9, "sushi": 5}]),
    (Lottery, "The numbers drawn were 4, 15, 23, 38 and 42.", [[4, 15, 23, 38, 42]]),
    (Discount, "Use SPRING20 for 20% off.", ["SPRING20", 20]),
]
LISTS = [
    (Herd, "The farm has 14 sheep, 3 horses, 22 hens, 6 goats, 9 pigs and 2 donkeys.",
     [rows("species count", ("sheep", 14), ("horses", 3), ("hens", 22), ("goats", 6), ("pigs", 9),
           ("donkeys", 2))]),
    (Race, "Kofi ran 10.41, Liam 10.58, Mateo 10.73, Nils 10.9, Otto 11.02, Pavel 11.36 and "
     "Quinn 11.8.",
     [rows("name seconds", ("Kofi", 10.41), ("Liam", 10.58), ("Mateo", 10.73), ("Nils", 10.9),
           ("Otto", 11.02), ("Pavel", 11.36), ("Quinn", 11.8))]),
    (Table, "Helium (He) is number 2, Carbon (C) 6, Neon (Ne) 10, Iron (Fe) 26, Silver (Ag) 47 "
     "and Gold (Au) 79.",
     [rows("name symbol number", ("Helium", "He", 2), ("Carbon", "C", 6), ("Neon", "Ne", 10),
           ("Iron", "Fe", 26), ("Silver", "Ag", 47), ("Gold", "Au", 79))]),
    (Album, "Dawn lasts 4 minutes, Harbour 6, Static 3, Long Road 9 and Goodnight 2.",
     [rows("title minutes", ("Dawn", 4), ("Harbour", 6), ("Static", 3), ("Long Road", 9),
           ("Goodnight", 2))]),
    (Rota, "Asha works Monday, Bert Tuesday, Chen Wednesday, Dora Thursday, Emil Friday, Fay "
     "Saturday and Glen Sunday.",
     [rows("person day", ("Asha", "Monday"), ("Bert", "Tuesday"), ("Chen", "Wednesday"),
           ("Dora", "Thursday"), ("Emil", "Friday"), ("Fay", "Saturday"), ("Glen", "Sunday"))]),
    (Garage, "A red Fiat from 2012, a blue Honda from 2018, a white Tesla from 2023, a black Audi "
     "from 2015 and a green Skoda from 2009.",
     [rows("make colour year", ("Fiat", "red", 2012), ("Honda", "blue", 2018),
           ("Tesla", "white", 2023), ("Audi", "black", 2015), ("Skoda", "green", 2009))]),
    (Party, "Iris is coming. Jon is not coming. Kai is coming. Lea is coming. Max is not coming. "
     "Nia is coming.",
     [rows("name attending", ("Iris", True), ("Jon", False), ("Kai", True), ("Lea", True),
           ("Max", False), ("Nia", True))]),
    (Rivers, "Nile 6650 km, Amazon 6400 km, Yangtze 6300 km, Congo 4700 km, Mekong 4350 km, Volga "
     "3530 km, Danube 2850 km, Rhine 1230 km, Seine 777 km, Thames 346 km.",
     [rows("name kilometres", ("Nile", 6650), ("Amazon", 6400), ("Yangtze", 6300), ("Congo", 4700),
           ("Mekong", 4350), ("Volga", 3530), ("Danube", 2850), ("Rhine", 1230), ("Seine", 777),
           ("Thames", 346))]),
    (Bugs, "Bug 101 is open, 102 closed, 107 closed, 110 open, 113 open, 120 closed, 121 open and "
     "135 closed.",
     [rows("id status", (101, "open"), (102, "closed"), (107, "closed"), (110, "open"),
           (113, "open"), (120, "closed"), (121, "open"), (135, "closed"))]),
    (Board, "08:15 to Leeds from platform 2, 08:40 to Bath from platform 5, 09:05 to Derby from "
     "platform 1, 09:30 to Hull from platform 4, 10:10 to Exeter from platform 3.",
     [rows("destination time platform", ("Leeds", "08:15", 2), ("Bath", "08:40", 5),
           ("Derby", "09:05", 1), ("Hull", "09:30", 4), ("Exeter", "10:10", 3))]),
    (Bill, "At Greenway I paid 1.20 for bread, 0.95 for milk, 3.40 for cheese, 2.10 for apples "
     "and 5.99 for coffee.",
     ["Greenway", rows("name price", ("bread", 1.2), ("milk", 0.95), ("cheese", 3.4),
                       ("apples", 2.1), ("coffee", 5.99))]),
    (Boxes, "As width x height x depth: A is 10x20x5, B is 12x8x8, C is 30x15x10, D is 6x6x9, and "
     "E is 25x40x18.",
     [rows("label width height depth", ("A", 10, 20, 5), ("B", 12, 8, 8), ("C", 30, 15, 10),
           ("D", 6, 6, 9), ("E", 25, 40, 18))]),
]
CALLS = [
    ('What does "laconic" mean?', [("define_word", {"word": "laconic"})]),
    ("Add 3 candles to my cart.", [("add_to_cart", {"product": "candles", "quantity": 3})]),
    ("I need 12 batteries.", [("add_to_cart", {"product": "batteries", "quantity": 12})]),
    ("I don't want order 7731 any more.", [("cancel_order", {"number": 7731})]),
    ("Put the fan on high and let it swing.", [("set_fan", {"speed": "high", "swing": True})]),
    ("Run the fan on low, without swinging.", [("set_fan", {"speed": "low", "swing": False})]),
    ("Rename draft.md to final.md.", [("rename_file", {"old": "draft.md", "new": "final.md"})]),
    ("The file img1.png should be called logo.png.",
     [("rename_file", {"old": "img1.png", "new": "logo.png"})]),
    ("Define ephemeral and ubiquitous.",
     [("define_word", {"word": word}) for word in ("ephemeral", "ubiquitous")]),
    ("Cancel the orders 18, 52 and 96.", [("cancel_order", {"number": n}) for n in (18, 52, 96)]),
    ("Add 2 mugs and 6 spoons to the cart.",
     [("add_to_cart", {"product": p, "quantity": n}) for p, n in (("mugs", 2), ("spoons", 6))]),
    ("Cancel order 405, and rename a.csv to b.csv.",
     [("cancel_order", {"number": 405}), ("rename_file", {"old": "a.csv", "new": "b.csv"})]),
]
# fmt: on

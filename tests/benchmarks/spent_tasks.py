"""50 model-written tasks whose failures have shaped the guidance, so they are no fair test."""

from datetime import date
from typing import Literal

from pydantic import Field

from .tuning_tasks import model


def send_message(to: str, text: str):
    """Send a text message to a person."""


def convert(amount: float, source: str, target: str):
    """Convert an amount between two currencies, given as codes."""


def set_timer(minutes: int):
    """Start a timer."""


def stock_price(ticker: str):
    """The latest price of a share."""


def book_table(restaurant: str, guests: int, seating: Literal["inside", "outside"]):
    """Book a table at a restaurant."""


def translate(text: str, language: str):
    """Translate a text into a language."""


def track_parcel(code: str):
    """Where a parcel is."""


def set_volume(level: int):
    """Set the speaker's volume."""


def lock_door(door: Literal["front", "back", "garage"], locked: bool):
    """Lock or unlock a door."""


def distance(origin: str, destination: str):
    """The distance between two cities."""


def rows(fields, *cells):
    return [dict(zip(fields.split(), row, strict=True)) for row in cells]


def listing(name, key, item, /, **fields):
    return model(name, **{key: list[model(item, **fields)]})


TOOLS = [send_message, convert, set_timer, stock_price, book_table]
HOME_TOOLS = [translate, track_parcel, set_volume, lock_door, distance]
Flight = model("Flight", number=str, origin=str, destination=str)
Film = model("Film", title=str, year=int, minutes=int)
Ticket = model("Ticket", topic=Literal["billing", "shipping", "login"])
Room = model("Room", number=int, beds=int, smoking=bool)
Job = model("Job", company=str, role=str, salary=(int | None, None))
Parcel = model("Parcel", code=str, kilograms=(float, Field(gt=0)))
Birth = model("Birth", name=str, born=date)
Recipe = model("Recipe", dish=str, ingredients=list[str])
Car = model("Car", make=str, engine=model("Engine", fuel=str, horsepower=int))
Goals = model("Goals", goals=(dict[str, int], Field(description="Each player's goals")))
Readings = model("Readings", temperatures=list[float])
Payment = model("Payment", method=model("Card", last_digits=str) | model("Cash", currency=str))
Account = model("Account", email=str, plan=Literal["free", "pro", "team"], seats=int)

Basket = listing("Basket", "items", "Item", name=str, count=int)
Marks = listing("Marks", "students", "Student", name=str, score=int)
Atlas = listing("Atlas", "capitals", "Capital", city=str, country=str)
Menu = listing("Menu", "dishes", "Dish", name=str, price=float)
Shelf = listing("Shelf", "books", "Book", title=str, author=str, year=int)
Staff = listing("Staff", "employees", "Employee", name=str, department=str, age=int)
Fleet = listing("Fleet", "servers", "Server", host=str, port=int, online=bool)
Week = listing("Week", "days", "Day", day=str, low=int, high=int)
Backlog = listing("Backlog", "tasks", "Task", title=str, priority=Literal["low", "high"])
Peaks = listing("Peaks", "mountains", "Mountain", name=str, metres=int)
Order = model("Order", customer=str, lines=list[model("Line", product=str, quantity=int)])
League = listing("League", "teams", "Team", name=str, won=int, lost=int, points=int)

# fmt: off
RECORDS = [
    (Flight, "Flight BA117 leaves London for Boston.", ["BA117", "London", "Boston"]),
    (Flight, "I reach Madrid from Dublin on flight EI592.", ["EI592", "Dublin", "Madrid"]),
    (Film, "Alien (1979) runs for 117 minutes.", ["Alien", 1979, 117]),
    (Film, "At 102 minutes, Casablanca was a hit in 1942.", ["Casablanca", 1942, 102]),
    (Ticket, "I was charged twice for my subscription.", ["billing"]),
    (Ticket, "My password is rejected and I can't sign in.", ["login"]),
    (Room, "Room 204 has 2 beds, and smoking is not allowed.", [204, 2, False]),
    (Job, "Orbit is hiring a welder for 52000 a year.", ["Orbit", "welder", 52000]),
    (Job, "Fernway is hiring a baker. The pay is not stated.", ["Fernway", "baker", None]),
    (Parcel, "Parcel ZX-409 weighs 2.75 kg.", ["ZX-409", 2.75]),
    (Birth, "Ines Duarte was born on 9 May 1988.", ["Ines Duarte", "1988-05-09"]),
    (Recipe, "For pancakes you need flour, milk, eggs and butter.",
     ["pancakes", ["flour", "milk", "eggs", "butter"]]),
    (Car, "The Volvo has a diesel engine with 190 horsepower.",
     ["Volvo", {"fuel": "diesel", "horsepower": 190}]),
    (Goals, "Mia scored 2 goals, Zoe 1 and Ida 4.", [{"Mia": 2, "Zoe": 1, "Ida": 4}]),
    (Readings, "The sensor read 18.5, 19.2, 21.0 and 17.8.", [[18.5, 19.2, 21.0, 17.8]]),
    (Payment, "I paid with the card that ends in 4417.", [{"last_digits": "4417"}]),
    (Account, "Put kim@example.com on the team plan with 12 seats.",
     ["kim@example.com", "team", 12]),
    (Account, "One seat on the free plan for raj@example.org.", ["raj@example.org", "free", 1]),
]
LISTS = [
    (Basket, "Buy 3 lemons, 12 eggs, 2 onions, 6 carrots and 4 peppers.",
     [rows("name count", ("lemons", 3), ("eggs", 12), ("onions", 2), ("carrots", 6),
           ("peppers", 4))]),
    (Marks, "Ava scored 91, Ben 78, Cleo 85, Dan 62, Eva 99, Finn 70, Gus 54 and Hana 88.",
     [rows("name score", ("Ava", 91), ("Ben", 78), ("Cleo", 85), ("Dan", 62), ("Eva", 99),
           ("Finn", 70), ("Gus", 54), ("Hana", 88))]),
    (Atlas, "The tour stops at Lisbon in Portugal, Vienna in Austria, Nairobi in Kenya, "
     "Hanoi in Vietnam, Quito in Ecuador and Ottawa in Canada.",
     [rows("city country", ("Lisbon", "Portugal"), ("Vienna", "Austria"), ("Nairobi", "Kenya"),
           ("Hanoi", "Vietnam"), ("Quito", "Ecuador"), ("Ottawa", "Canada"))]),
    (Menu, "Soup 4.50, Salad 6.25, Risotto 12.00, Steak 21.90, Curry 11.50, Tart 5.75, Tea 2.20.",
     [rows("name price", ("Soup", 4.5), ("Salad", 6.25), ("Risotto", 12), ("Steak", 21.9),
           ("Curry", 11.5), ("Tart", 5.75), ("Tea", 2.2))]),
    (Shelf, "Dracula by Bram Stoker (1897), Beloved by Toni Morrison (1987), Ulysses by James "
     "Joyce (1922), Rebecca by Daphne du Maurier (1938) and Solaris by Stanislaw Lem (1961).",
     [rows("title author year", ("Dracula", "Bram Stoker", 1897),
           ("Beloved", "Toni Morrison", 1987), ("Ulysses", "James Joyce", 1922),
           ("Rebecca", "Daphne du Maurier", 1938), ("Solaris", "Stanislaw Lem", 1961))]),
    (Staff, "Noor, 29, is in Sales. Piet, 45, is in Legal. Rosa, 38, is in Design. Sami, 51, is "
     "in Finance. Tara, 24, is in Support. Ugo, 33, is in Sales.",
     [rows("name department age", ("Noor", "Sales", 29), ("Piet", "Legal", 45),
           ("Rosa", "Design", 38), ("Sami", "Finance", 51), ("Tara", "Support", 24),
           ("Ugo", "Sales", 33))]),
    (Fleet, "web1:80 is online, web2:8080 is offline, db1:5432 is online, cache1:6379 is online "
     "and mail1:25 is offline.",
     [rows("host port online", ("web1", 80, True), ("web2", 8080, False), ("db1", 5432, True),
           ("cache1", 6379, True), ("mail1", 25, False))]),
    (Week, "Monday 4 to 11, Tuesday 6 to 13, Wednesday 2 to 9, Thursday 5 to 14, Friday 8 to 17, "
     "Saturday 7 to 15, Sunday 3 to 10.",
     [rows("day low high", ("Monday", 4, 11), ("Tuesday", 6, 13), ("Wednesday", 2, 9),
           ("Thursday", 5, 14), ("Friday", 8, 17), ("Saturday", 7, 15), ("Sunday", 3, 10))]),
    (Backlog, "Fix login (high), Update logo (low), Renew domain (high), Tidy wiki (low), "
     "Patch server (high).",
     [rows("title priority", ("Fix login", "high"), ("Update logo", "low"),
           ("Renew domain", "high"), ("Tidy wiki", "low"), ("Patch server", "high"))]),
    (Peaks, "Everest 8849 m, Aconcagua 6961 m, Denali 6190 m, Kilimanjaro 5895 m, Elbrus 5642 m, "
     "Vinson 4892 m, Matterhorn 4478 m, Fuji 3776 m, Olympus 2917 m, Snowdon 1085 m.",
     [rows("name metres", ("Everest", 8849), ("Aconcagua", 6961), ("Denali", 6190),
           ("Kilimanjaro", 5895), ("Elbrus", 5642), ("Vinson", 4892), ("Matterhorn", 4478),
           ("Fuji", 3776), ("Olympus", 2917), ("Snowdon", 1085))]),
    (Order, "Lars Berg orders 10 bolts, 25 screws, 4 hinges, 2 brackets, 50 nails and 8 washers.",
     ["Lars Berg", rows("product quantity", ("bolts", 10), ("screws", 25), ("hinges", 4),
                        ("brackets", 2), ("nails", 50), ("washers", 8))]),
    (League, "Lions won 9, lost 1, 27 points. Hawks won 7, lost 3, 21 points. Bears won 5, lost "
     "5, 15 points. Foxes won 4, lost 6, 12 points. Owls won 2, lost 8, 6 points.",
     [rows("name won lost points", ("Lions", 9, 1, 27), ("Hawks", 7, 3, 21), ("Bears", 5, 5, 15),
           ("Foxes", 4, 6, 12), ("Owls", 2, 8, 6))]),
]
CALLS = [
    ('Send Nina the message "Running late".',
     [("send_message", {"to": "Nina", "text": "Running late"})]),
    ("Convert 250 USD to EUR.", [("convert", {"amount": 250, "source": "USD", "target": "EUR"})]),
    ("How many JPY is 19.99 GBP?",
     [("convert", {"amount": 19.99, "source": "GBP", "target": "JPY"})]),
    ("Set a timer for 25 minutes.", [("set_timer", {"minutes": 25})]),
    ("What does MSFT trade at?", [("stock_price", {"ticker": "MSFT"})]),
    ("Book a table outside at Luca for 4.",
     [("book_table", {"restaurant": "Luca", "guests": 4, "seating": "outside"})]),
    ("Two of us want to eat inside at Sakura. Please book it.",
     [("book_table", {"restaurant": "Sakura", "guests": 2, "seating": "inside"})]),
    ("Get the prices of AAPL and NVDA.",
     [("stock_price", {"ticker": t}) for t in ("AAPL", "NVDA")]),
    ("Set timers for 5, 10 and 45 minutes.", [("set_timer", {"minutes": m}) for m in (5, 10, 45)]),
    ("Look up the price of IBM, and set a timer for 3 minutes.",
     [("stock_price", {"ticker": "IBM"}), ("set_timer", {"minutes": 3})]),
]
HOME_CALLS = [
    ('Translate "Good morning" into Italian.',
     [("translate", {"text": "Good morning", "language": "Italian"})]),
    ("Where is my parcel RX5521?", [("track_parcel", {"code": "RX5521"})]),
    ("Put the volume at 35.", [("set_volume", {"level": 35})]),
    ("Lock the front door.", [("lock_door", {"door": "front", "locked": True})]),
    ("Unlock the garage.", [("lock_door", {"door": "garage", "locked": False})]),
    ("How far is it from Porto to Lyon?",
     [("distance", {"origin": "Porto", "destination": "Lyon"})]),
    ('What is "thank you" in Polish?',
     [("translate", {"text": "thank you", "language": "Polish"})]),
    ("Track the parcels AB12 and CD34.", [("track_parcel", {"code": c}) for c in ("AB12", "CD34")]),
    ("Lock the front door and the back door.",
     [("lock_door", {"door": door, "locked": True}) for door in ("front", "back")]),
    ("Set the volume to 10, and track parcel QZ9.",
     [("set_volume", {"level": 10}), ("track_parcel", {"code": "QZ9"})]),
]
# fmt: on

"""Four scenarios. Their tables are generated from a seed, and their questions go to the real model."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random

from tallyclaw.store.files import private_folder, written_whole

Tables = dict[str, list[dict[str, object]]]

_PRODUCTS = {
    "Desk lamp": ("Lighting", 39.0),
    "Floor lamp": ("Lighting", 89.0),
    "Standing desk": ("Furniture", 420.0),
    "Office chair": ("Furniture", 235.0),
    "Bookshelf": ("Furniture", 145.0),
    "Notebook": ("Stationery", 6.5),
    "Fountain pen": ("Stationery", 28.0),
    "Headset": ("Electronics", 74.0),
    "Webcam": ("Electronics", 58.0),
}
_PAY = {"Engineering": 92_000, "Finance": 78_000, "Marketing": 69_000, "Operations": 58_000, "Support": 47_000}


@dataclass(frozen=True)
class Scenario:
    about: str
    tables: Callable[[Random], Tables]
    questions: tuple[str, ...]

    def write(self, folder: Path) -> list[Path]:
        paths = []
        for name, rows in self.tables(Random(0)).items():
            paths.append(private_folder(folder) / f"{name}.csv")
            with written_whole(paths[-1]) as draft, draft.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        return paths


def _sales(random: Random) -> Tables:
    rows: list[dict[str, object]] = []
    for day in sorted(int(random.triangular(0, 365, 300)) for _ in range(600)):
        product = random.choice(list(_PRODUCTS))
        units = random.randint(1, 12)
        rows.append(
            {
                "date": date(2025, 1, 1) + timedelta(day),
                "region": random.choices(["North", "South", "East", "West"], [4, 2, 3, 5])[0],
                "channel": random.choices(["Online", "Retail", "Wholesale"], [5, 3, 1])[0],
                "product": product,
                "units": units,
                "revenue": round(units * _PRODUCTS[product][1] * random.uniform(0.8, 1), 2),
            }
        )
    return {"sales": rows}


def _staff(random: Random) -> Tables:
    rows: list[dict[str, object]] = []
    for number in range(1, 241):
        department = random.choices(list(_PAY), [6, 2, 3, 4, 5])[0]
        years = min(int(random.expovariate(1 / 5)), 25)
        rows.append(
            {
                "employee_id": f"E{number:03}",
                "department": department,
                "office": random.choices(["Berlin", "Lisbon", "Toronto"], [5, 3, 2])[0],
                "age": 22 + years + random.randint(0, 18),
                "tenure": years,
                "salary": int(round(_PAY[department] * (1 + years / 40) * random.uniform(0.85, 1.15), -2)),
                "remote": "yes" if random.random() < 0.35 else "no",
            }
        )
    return {"staff": rows}


def _orders(random: Random) -> Tables:
    products: list[dict[str, object]] = [
        {"product_id": number, "name": name, "category": category, "price": price}
        for number, (name, (category, price)) in enumerate(_PRODUCTS.items(), 1)
    ]
    orders: list[dict[str, object]] = [
        {
            "order_id": 1001 + number,
            "order_date": date(2025, 1, 1) + timedelta(number * 181 // 800),
            "product_id": random.choices(range(1, 10), [5, 2, 2, 3, 1, 9, 4, 5, 3])[0],
            "quantity": random.choices([1, 2, 3, 5, 10], [10, 5, 3, 2, 1])[0],
            "country": random.choices(["Germany", "France", "Spain", "Poland"], [5, 4, 2, 2])[0],
            "status": random.choices(["delivered", "returned", "cancelled"], [88, 8, 4])[0],
        }
        for number in range(800)
    ]
    return {"orders": orders, "products": products}


def _survey(random: Random) -> Tables:
    rows: list[dict[str, object]] = []
    for number in range(1, 401):
        plan = random.choices(["Free", "Basic", "Premium"], [5, 3, 2])[0]
        wait = round(random.expovariate(1 / {"Free": 14, "Basic": 9, "Premium": 4}[plan]), 1)
        satisfaction = max(1, min(5, round(random.gauss(4.5 - wait / 12, 0.8))))
        rows.append(
            {
                "response_id": number,
                "plan": plan,
                "contact": random.choice(["chat", "email", "phone"]),
                "wait_minutes": wait,
                "satisfaction": satisfaction,
                "would_recommend": "yes" if random.random() < satisfaction / 5.5 else "no",
            }
        )
    return {"survey": rows}


SCENARIOS = {
    "sales": Scenario(
        "A year of sales",
        _sales,
        (
            "What is the total revenue?",
            "Which region has the highest total revenue?",
            "Show total revenue by month",
            "And by channel?",
        ),
    ),
    "staff": Scenario(
        "A company's staff",
        _staff,
        (
            "What is the average salary by department?",
            "Only in Lisbon",
            "What percentage of employees are remote?",
            "How many employees are older than 40?",
        ),
    ),
    "orders": Scenario(
        "Orders, and the products that they refer to",
        _orders,
        (
            "How many orders were returned?",
            "What is the total revenue by category?",
            "What are the top 3 products by total quantity?",
            "Are there more orders from France than from Germany?",
        ),
    ),
    "survey": Scenario(
        "A satisfaction survey",
        _survey,
        (
            "What is the average satisfaction by plan?",
            "What percentage would recommend us?",
            "What is the correlation between wait and satisfaction?",
            "What is the average age of those who answered?",
        ),
    ),
}

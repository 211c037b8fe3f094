import json
from datetime import date, timedelta

import pytest
from wire import query, say

DAYS = [date(2024, 1, 1) + timedelta(at) for at in range(366 + 130)]
JOIN = "FROM orders AS o JOIN items AS i ON o.id = i.order_id"


@pytest.fixture
def shop(write, tmp_path):
    write("shop/orders.csv", "id,total\n1,100\n2,100\n")
    write("shop/items.csv", "order_id,sku,qty\n1,a,1\n1,b,2\n1,c,1\n2,a,5\n")
    write("shop/cities.csv", "city,land,revenue,bonus\nZurich,CH,5,\nzurich,CH,7,\nBern,CH,3,2\nGraz,AT,9,4\n")
    write(
        "shop/regions.jsonl",
        "\n".join(json.dumps({"name": name, "n": n}) for name, n in (("N", 10), ("S", 20), ("Total", 30))),
    )
    write("shop/firms.csv", "firm,n\nShell,10\nTotal,12\nBP,20\n")
    write("shop/daily.csv", "day,n\n" + "".join(f"{day},1\n" for day in DAYS if day.weekday() < 5))
    write("shop/monthly.csv", "month,sold\n" + "".join(f"{day},1\n" for day in DAYS[:366] if day.day == 1))
    return tmp_path / "shop"


WARNED = {
    f"SELECT sum(o.total) {JOIN}": "repeats rows of orders",
    f"WITH j AS (SELECT total, sku {JOIN}) SELECT avg(total) FROM j": "2 rows became 4",
    "SELECT sum(total) FROM orders, items WHERE id = order_id": "fan-out",
    "SELECT sum(revenue) FROM cities WHERE city = 'Zurich'": "'zurich' (1 row)",
    "SELECT sum(revenue) FROM cities WHERE city LIKE 'Zur%'": "'zurich'",
    "SELECT city, sum(revenue) FROM cities GROUP BY 1": "'Zurich' and 'zurich'",
    "SELECT count(*) FROM cities WHERE city IN ('Graz', 'Berne')": "Did you mean 'Bern'?",
    "SELECT sum(n) FROM daily WHERE year(day) = 2052": "matches no row",
    "SELECT avg(bonus) FROM cities": "2 of 4 rows",
    "SELECT sum(n) FROM regions": "name is 'Total'",
    "SELECT year(day), sum(n) FROM daily GROUP BY 1": "last year is incomplete",
    "SELECT strftime(day, '%Y-%m') AS m, count(*) FROM daily GROUP BY ALL": "end on 2025-05-09",
    "SELECT sum(n) FILTER (year(day) = 2025) / sum(n) FILTER (year(day) = 2024) FROM daily": "last year",
}
CLEAN = [
    f"SELECT id, sum(qty), count(*), max(total), count(DISTINCT id), sum(total * qty) {JOIN} GROUP BY id",
    "SELECT sum(total) FROM orders JOIN (SELECT order_id AS id FROM items GROUP BY 1) USING (id)",
    "SELECT sum(revenue) FROM cities WHERE lower(city) = 'zurich'",
    "SELECT sum(revenue) FROM cities WHERE city ILIKE 'zur%' OR land = 'AT'",
    "SELECT sum(revenue) FROM cities WHERE city IN ('Zurich', 'zurich')",
    "SELECT land, avg(revenue), avg(coalesce(bonus, 0)) FROM cities GROUP BY 1",
    "SELECT avg(bonus) FROM cities WHERE land = 'AT'",
    "SELECT sum(n) FROM regions WHERE name <> 'Total'",
    "SELECT sum(n) FROM firms",
    "SELECT year(day), avg(n) FROM daily GROUP BY 1",
    "SELECT year(day), sum(n) FROM daily WHERE month(day) <= 3 GROUP BY 1",
    "SELECT date_trunc('month', day), sum(n) FROM daily WHERE day < '2025-01-01' GROUP BY 1",
    "SELECT quarter(month), sum(sold) FROM monthly GROUP BY 1",
    "SELECT id FROM orders WHERE total > (SELECT sum(qty) FROM items WHERE order_id = id)",
]


def test_each_trap_gets_its_warning_and_a_clean_query_none(sql, shop):
    warnings = {each: " ".join(sql(each, shop).warnings) for each in [*WARNED, *CLEAN]}
    assert {each: warnings[each] for each, expected in WARNED.items() if expected not in warnings[each]} == {}
    assert {each: warnings[each] for each in CLEAN if warnings[each]} == {}


@pytest.mark.parametrize(("privacy", "names_it"), [("results", True), ("aggregates", False), ("schema", False)])
def test_the_model_is_told_as_much_as_it_may_see(privacy, names_it, wire, ask, shop):
    wire.script(query("SELECT sum(revenue) AS revenue FROM cities WHERE city = 'Zurich'"), say("It is low."))
    ask("Its revenue?", shop / "cities.csv", privacy=privacy)
    sent = json.dumps(wire.bodies[1])
    assert ("misses other spellings" in sent, "'zurich' (1 row)" in sent) == (True, names_it)


@pytest.mark.slow
def test_the_answer_shows_the_warning(wire, cli, shop):
    wire.script(query(f"SELECT sum(o.total) AS total {JOIN}"), say("The total is 400."))
    assert "counts them more than once" in cli("ask", "Total?", shop).stdout

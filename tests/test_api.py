import asyncio
import dataclasses
import pickle

import pandas
import polars
import pyarrow
import pytest
from jupyter_client.manager import start_new_kernel
from wire import fail, query, say

import tallyclaw

COLUMNS = {"city": ["Oslo", "<b>Lima</b>"], "units": [1200, 34]}


@pytest.mark.parametrize(
    "frame",
    [
        pandas.DataFrame(COLUMNS),
        pandas.DataFrame(COLUMNS).set_index("city"),
        polars.DataFrame(COLUMNS),
        pyarrow.table(COLUMNS),
    ],
    ids=["pandas", "indexed", "polars", "arrow"],
)
def test_a_table_in_memory(frame, wire):
    wire.script(query("SELECT city, sum(units) AS units FROM data GROUP BY 1 ORDER BY 2"), say("Oslo has 1,200 units."))
    answer = tallyclaw.ask("Units by city?", frame)
    assert str(answer) == "Oslo has 1,200\xa0✓ units."
    assert answer.results[-1].rows == [["<b>Lima</b>", 34], ["Oslo", 1200]]
    assert answer.results[-1].to_arrow().num_rows == 2


def test_in_a_notebook(wire, rides):
    async def cell():
        return tallyclaw.ask("Units?", {"stock": pyarrow.table(COLUMNS)}, rides)

    wire.script(query("FROM stock"), say("Oslo has 1,200 units. <script>x</script> ![](http://pixel.example/a)"))
    first = asyncio.run(cell())
    page = first._repr_html_()
    assert all(part in page for part in ("✓", "<table>", "&lt;b&gt;Lima", "FROM stock", "data:image/svg+xml"))
    assert not any(part in page for part in ("<script", "<b>", 'src="http'))
    wire.script(query("SELECT count(*) FROM stock, rides"), say("Done."))
    assert tallyclaw.ask("And both?", session=first.session_id).results[-1].rows == [[12]]


@pytest.mark.slow
def test_in_a_real_jupyter_kernel(wire, rides):
    wire.script(query("SELECT sum(fare) AS fare FROM rides"), say("The fare is 1,234."))
    manager, kernel = start_new_kernel(kernel_name="python3")
    try:
        shown, code = [], f"import tallyclaw; tallyclaw.ask('Fares?', {str(rides)!r})"
        reply = kernel.execute_interactive(code, timeout=120, output_hook=lambda each: shown.append(each["content"]))
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok", reply["content"]
    [answer] = [each["data"] for each in shown if "data" in each]
    assert "✓" in answer["text/html"]


def test_failures_raise(wire):
    with pytest.raises(tallyclaw.TallyclawError, match="A list is no source"):
        tallyclaw.ask("Hi", [1, 2])
    wire.script(fail(401, "no"))
    with pytest.raises(tallyclaw.TallyclawError, match="refused the API key"):
        tallyclaw.ask("Hi")


def test_an_answer_can_be_copied_and_shows_nothing_of_its_run(wire):
    wire.script(query("FROM data"), say("Oslo has 1,200 units."))
    answer = tallyclaw.ask("Units by city?", pyarrow.table(COLUMNS))
    for copy in (pickle.loads(pickle.dumps(answer)), dataclasses.replace(answer)):
        assert copy == answer and "✓" in str(copy) and "✓" in copy._repr_html_()
    assert "configuration" not in str(dataclasses.asdict(answer))

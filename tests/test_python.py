import json
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire import call, python, query, say

from tallyclaw.evidence.literals import numbers_in_python
from tallyclaw.notebooks.dataflow import Dataflow, Trace
from tallyclaw.notebooks.printed import numbers_printed

pytestmark = pytest.mark.slow

LOAD = "import pandas as pd, tallyclaw_data\ndf = tallyclaw_data.table('rides')\n"
FIT = "import statsmodels.formula.api as smf\nfit = smf.ols('tip ~ passengers', df).fit()\n"


def statuses(use):
    return [(figure.text, str(figure.status)) for figure in use.outcome.figures]


def test_what_python_shows_of_a_source_is_computed_and_what_it_types_in_is_not(use):
    use(python(LOAD))
    cases = [
        ("df.fare.mean()", "The average fare is 205.67.", "computed"),
        ("print(f'Median fare: {df.fare.median():.2f}')", "The median fare is 27.25.", "computed"),
        ("print(df.groupby('borough').fare.sum())", "Queens has a fare of 54.50.", "computed"),
        ("df.groupby('borough').fare.sum()", "Bronx has a fare of 54.50.", "unverified"),
        ("print({'largest tip': df.tip.max(), 'spread': df.tip.std()})", "The largest tip is 6.1.", "computed"),
        ("n = 0\nfor f in df.fare:\n    n += f > 20\nprint('Long rides', n)", "There are 4 long rides.", "computed"),
        ("def main():\n    print('Tips', df.tip.sum())\nmain()", "Tips come to 12.40.", "computed"),
        ("print('Total fare', 9999)", "The total fare is 9,999.", "unverified"),
        ("print('Total fare', len(df) * 0 + 8888)", "The total fare is 8,888.", "unverified"),
        ("print(len(df))\nprint('Total fare', sum([7000, 777]))", "The total fare is 7,777.", "unverified"),
        ("df.assign(fare=6666).fare.max()", "The highest fare is 6,666.", "unverified"),
        ("df = pd.DataFrame({'fare': [5000, 555]})\ndf.sum()", "The total fare is 5,555.", "unverified"),
        ("tallyclaw_data.sql('SELECT 4000 + 444 AS fare')", "The fare is 4,444.", "unverified"),
    ]
    found = []
    for code, answer, _ in cases:
        use(python(code), answer=answer)
        found.append((code, answer, statuses(use)[-1][1]))
    assert found == cases


def test_sql_over_what_python_made_earns_no_tick(use):
    calls = python(LOAD + "df.groupby('borough').tip.sum()"), query("SELECT sum(tip) AS tip FROM result_1")
    use(*calls, answer="The tips come to 12.40.")
    assert statuses(use) == [("12.40", "computed")]
    calls = python("pd.DataFrame({'cost': [100.5, 200]})"), query("SELECT sum(cost) AS cost FROM result_3")
    use(*calls, answer="The cost is 300.50.")
    assert statuses(use) == [("300.50", "unverified")]


def test_a_regression_is_reported_as_a_statistician_would(use):
    answer = "Each passenger changes the tip by -0.725 (95% CI -3.15 to 1.70), and R-squared is 0.147, p < 0.5."
    use(python(LOAD + FIT + "print(fit.summary())"), answer=answer)
    assert [status for _, status in statuses(use)] == ["computed"] * 5, use.outcome.figures


def test_the_bridge_gives_only_the_scope_and_says_when_it_is_partial(use, write):
    other = write("other.csv", "a\n1\n")
    listed, kinds, preview, earlier, *refused = use(
        query("SELECT count(*) AS n FROM rides"),
        python(LOAD + "print(tallyclaw_data.tables())"),
        python("print(*df.dtypes)"),
        python("tallyclaw_data.preview('rides', 2).fare.sum()"),
        python("print('n is', tallyclaw_data.result('result_1').n[0])"),
        python("tallyclaw_data.table('nothing')"),
        python(f"tallyclaw_data.sql(\"FROM read_csv('{other}')\")"),
        python("input('Your name?')"),
    )[1:]
    assert "['rides', 'result_1']" in listed and "float64 float64" in kinds and "datetime64" in kinds
    assert "PARTIAL" in preview and "54.5" in preview and "n is 6" in earlier
    assert ["DataError" in each for each in refused] == [True, True, False] and "EOFError" in refused[2]
    assert "query.max_rows" in use(python(LOAD), query={"max_rows": 3}, chat="small")[0]


def test_charts_of_three_libraries_reach_the_chat_and_a_typed_one_is_marked(api, wire):
    wire.script(
        python(LOAD + "import matplotlib.pyplot as plt\nplt.scatter(df.fare, df.tip); plt.show()"),
        python("import altair as alt\nalt.Chart(df).mark_point().encode(x='fare', y='tip')"),
        python("import plotly.express as px\npx.scatter(df, x='fare', y='tip').show()"),
        say("Done."),
    )
    turn = api.settled(api.ask("Draw."))
    kinds = [[each["kind"] for each in api("GET", f"/cells/{cell}")["outputs"]][-1] for cell in turn["cells"]]
    assert (kinds, turn["files"], turn["warnings"]) == (["picture", "vegalite", "plotly"], ["figure.png"], [])
    wire.script(python("print(len(df)); plt.bar(['a', 'b'], [3, 4]); plt.show()"), say("Done."))
    assert "not read from a table" in api.settled(api.ask("Again."))["warnings"][0]


@pytest.mark.parametrize("privacy", ["schema", "aggregates"])
def test_no_cell_reaches_a_model_that_may_see_none(privacy, use, wire):
    use(
        python(LOAD + "print(df); display(df.set_index('borough').T); open(df.borough[0], 'w').write(df.borough[2])"),
        python("raise type(df.borough[0], (Exception,), {})(df.borough[2])"),
        call("shell_run", command="ls; cat *"),
        *(call(tool) for tool in ("file_list", "notebook_read")),
        call("file_grep", pattern="."),
        query("SELECT * FROM result_2"),
        privacy=privacy,
    )
    assert use.outcome.text == "Done."
    assert not [name for name in ("Queens", "Bronx", "255.75") if name in json.dumps(wire.bodies)]


def test_a_notebook_is_an_ordinary_file_that_the_agent_can_rework(use):
    replies = use(
        call("notebook_create", path="work/fares"),
        python("x = 2"),
        call("cell_insert", source="# Fares", kind="markdown", at=1),
        call("cell_insert", source="print(x * 3)"),
        call("cell_insert", source="x = 100"),
        call("cell_edit", number=4, source="x = 7"),
        call("cell_move", number=4, to=3),
        call("cell_delete", number=2),
        call("cell_run"),
        call("cell_delete", number=9),
        call("notebook_close"),
        python("x"),
        call("notebook_open", path="work/fares.ipynb"),
        call("notebook_read"),
    )
    assert "21" in replies[8] and "no cell 9" in replies[9] and "NameError" in replies[11]
    assert replies[-1].endswith("[3] code\nprint(x * 3)\n-> 21")
    for path, sources in {"work/fares": ["# Fares", "x = 7", "print(x * 3)"], "analysis": ["x"]}.items():
        nbformat.validate(notebook := nbformat.read(use.files / f"{path}.ipynb", 4))
        assert [cell.source for cell in notebook.cells] == sources


def test_a_broken_notebook_is_named_and_holds_no_cell_up(use):
    replies = use(call("file_write", path="analysis.ipynb", content="{"), call("notebook_read"), python("1 + 1"))
    assert "is no notebook" in replies[1] and replies[2] == "2"
    assert (use.files / "analysis.ipynb").read_text() == "{"


def test_an_exported_chat_runs_in_jupyter_with_the_same_figures(api, wire, tmp_path):
    wire.script(
        query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 1"),
        python(LOAD + "half = tallyclaw_data.result('result_1').fare.sum() / 2\nmissing\nopen('never', 'w')"),
        python(FIT + "print(half, fit.params.passengers, df.fare.sample(3).sum(), __import__('random').random())"),
        python("import os; os._exit(1)"),
        python(LOAD + "print(df.fare.sample(4).sum(), tallyclaw_data.sql('SELECT avg(tip) AS t FROM rides').t[0])"),
        say("Queens has 54.50. <img src=x>"),
    )
    turn = api.settled(api.ask("Fit it."))
    zipfile.ZipFile(BytesIO(api.client.get("/api/sessions/chat/export").content)).extractall(folder := tmp_path / "out")
    jupyter = Path(sys.executable).with_name("jupyter")
    subprocess.run([jupyter, "execute", "chat.ipynb", "--output", "again.ipynb"], cwd=folder, check=True)
    again = nbformat.read(folder / "again.ipynb", 4)
    printed = [each.text for cell in again.cells for each in cell.get("outputs", ()) if each.get("name") == "stdout"]
    in_chat = [api("GET", f"/cells/{turn['cells'][at]}")["outputs"][0]["text"] for at in (1, 3)]
    assert [each.strip() for each in printed] == in_chat
    assert again.cells[-1].source == "Queens has 54.50\u00a0✓. \\<img src=x>" and not (folder / "never").exists()


def test_an_export_refuses_data_that_has_changed(use, cli, rides):
    use(query("SELECT sum(fare) FROM rides"))
    assert cli("notebook", "--out", "first").stdout == "first/chat.ipynb\n"
    assert "in use" in cli("notebook", "--out", "first").stderr
    rides.write_text("fare\n1\n")
    assert "rides has changed" in cli("notebook", "--out", "second").stderr


def test_a_person_runs_cells_with_no_model(api, wire):
    chat = api("POST", "/sessions", {"title": "Mine", "datasets": api("GET", "/datasets")["for_new_chats"]})["id"]
    place, path = f"/sessions/{chat}/notebook", {"path": "analysis.ipynb"}
    api("POST", f"{place}/cells", {"source": LOAD + "df[['borough']].head(1).assign(x='<b>')"}, **path)
    assert api("POST", f"{place}/cells/1/run", **path) == {"failed": False}
    assert api("GET", place, **path)["cells"][0]["outputs"][0]["rows"] == [["", "borough", "x"], ["0", "Queens", "<b>"]]
    assert not wire.requests


@given(st.lists(st.tuples(st.sampled_from(["tip", "R-squared", "平均"]), st.floats(-1e9, 1e9)), max_size=5), st.text())
def test_printed_numbers_are_read_back_with_their_labels(pairs, noise):
    text = ", ".join(f"{label}: {value!r}" for label, value in pairs)
    assert list(numbers_printed(text, Trace())) == pairs
    assert all(label for label, _ in numbers_printed(noise, Trace(steps=(noise,))))


@given(
    st.lists(
        st.sampled_from(["a = 1", "b = a", "for a in b:", "  c = [a for a in b]", "%time x", "def f(): a", "(", "f()"])
    )
)
def test_no_code_rests_on_a_table_that_it_did_not_read(lines):
    traces = Dataflow().follow("\n".join(lines), [], None)
    assert not traces.whole.reads
    assert numbers_in_python(traces.whole.steps)[0] <= {1}

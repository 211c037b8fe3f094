import json
import re
from html.parser import HTMLParser

import docx
import openpyxl
import pdfplumber
import pytest
from markdown_it import MarkdownIt
from wire import query, say

from tallyclaw.errors import UsageError
from tallyclaw.reports.formats.page import BUNDLE
from tallyclaw.reports.inquiry import inquiry_into
from tallyclaw.reports.overview import overview_of
from tallyclaw.review.pages import Page
from tallyclaw.sources.finding import parse_source

HOSTILE = ["<img src=x onerror=alert(1)>", '#read("/x") $a$ *b* @c', "=1+1", "![a](b) | </script>"]


@pytest.fixture
def build(app):
    def build(*paths, about=""):
        scope = [*map(parse_source, paths)]
        studio = app.studio(app.open_chat(None, "Report", scope).id)
        report = inquiry_into(about, studio.evidence(), studio.ledger) or overview_of(studio.evidence(), about)
        return studio, studio.save(report)

    return build


def tags_in(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_the_overview_needs_no_model_and_its_row_count_is_a_checked_figure(cli, demo_tables, wire, tmp_path):
    done = json.loads(cli("report", *demo_tables["sales"], "--out", "sales.html", "--json").stdout)
    assert {each["status"] for each in done["figures"]} == {"verified"} and done["figures"][0]["text"] == "600"
    tags = tags_in(page := (tmp_path / "sales.html").read_text())
    places = {attributes["id"] for _, attributes in tags if "id" in attributes}
    aims = {
        attributes.get("popovertarget") or attributes["href"][1:] for tag, attributes in tags if tag in ("a", "button")
    }
    assert {"summary", "method", "limits", "data-quality", "sources", "query-1"} <= aims <= places
    assert not Page(page).needs and "Draft" not in page and str(tmp_path.parent) not in page and not wire.requests


def test_a_cell_stays_text_in_every_format(build, write, tmp_path):
    rows = [
        f'"{cell.replace(chr(34), chr(34) * 2)}",{amount},{at}'
        for at, cell in enumerate(HOSTILE)
        for amount in (90 - at, 3)
    ]
    studio, report = build(write("odd.csv", "\n".join(["<b>kind</b>,amount,=A1", *rows])))
    for suffix in (".html", ".pdf", ".docx", ".xlsx", ".md"):
        studio.export(report, tmp_path / f"out{suffix}")
    page, markdown = (
        (tmp_path / "out.html").read_text(),
        MarkdownIt().enable("table").render((tmp_path / "out.md").read_text()),
    )
    for each in (page.partition(BUNDLE)[0], markdown):
        assert all(
            tag != "script" and attributes.get("src", "data:").startswith("data:") for tag, attributes in tags_in(each)
        )
    cells = [
        cell for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx") for row in sheet.iter_rows() for cell in row
    ]
    assert "=1+1" in [cell.value for cell in cells] and not [cell for cell in cells if cell.data_type == "f"]
    with pdfplumber.open(tmp_path / "out.pdf") as pdf:
        texts = [
            " ".join(each.extract_text() for each in pdf.pages),
            " ".join(each.text for each in docx.Document(tmp_path / "out.docx").paragraphs),
            " ".join(str(cell.value) for cell in cells),
            *(" ".join(Page(each).words) for each in (page, markdown)),
        ]
    for text in texts:
        assert [
            cell for cell in [*HOSTILE[:2], "<b>kind</b>"] if cell.replace(" ", "") not in re.sub(r"\s", "", text)
        ] == []


def test_a_chinese_table_gets_a_chinese_report(build, write, tmp_path):
    rows = [
        f"2025-{at % 12 + 1:02}-{at % 27 + 1:02},{['北京', '上海', '广州'][at % 3]},{at * 7 % 90 + at % 3 * 50}"
        for at in range(200)
    ]
    studio, report = build(write("销售.csv", "\n".join(["日期,城市,销售额", *rows])))
    studio.export(report, tmp_path / "out.pdf")
    with pdfplumber.open(tmp_path / "out.pdf") as pdf:
        text = re.sub(r"\s", "", pdf.pages[0].extract_text())
    assert "销售共有200" in text and "广州居首" in text


@pytest.mark.parametrize(
    "table", ["a\n1\n", "a,b\nx,\n", "when,n\n2025-01-01,0\n2025-01-02,0\n", "k,amount\na,0\nb,0\na,1\nb,-1\n"]
)
def test_a_table_with_little_in_it_still_gets_a_report(table, build, write, tmp_path):
    studio, report = build(write("little.csv", table))
    studio.export(report, tmp_path / "out.md")
    assert not studio.standing(report).open and "little has" in (tmp_path / "out.md").read_text()


def test_a_table_with_no_rows_is_refused(build, write):
    with pytest.raises(UsageError, match="no table with rows"):
        build(write("none.csv", "a,b\n"))


@pytest.mark.slow
def test_a_model_that_cannot_call_tools_gives_a_report_on_its_subject(ask, shared_data, wire):
    outcome = ask(
        "Where do the big tips come from? Make me a report with charts",
        shared_data / "nyc-taxi/taxis.csv",
        guided="always",
    )
    [file] = outcome.files
    with pdfplumber.open(file) as pdf:
        text = " ".join(page.extract_text() for page in pdf.pages)
    assert all(words in text for words in ("Where high tips come from", "LaGuardia Airport", "Where payment is cash"))
    assert "LaGuardia" in outcome.text and {figure.status for figure in outcome.figures} == {"verified"}


def test_a_yes_or_no_column_is_reported_as_a_rate(build, write):
    rows = [f"{at},{'basic' if at % 2 else 'plus'},{'yes' if at % 10 in (1, 3, 5, 2) else 'no'}" for at in range(400)]
    _, report = build(write("people.csv", "\n".join(["id,plan,churn", *rows])), about="What drives churn?")
    assert "highest for basic, at 60.0%, against 40.0%" in report.summary.text


@pytest.mark.slow
def test_a_model_that_only_answers_still_gives_a_draft(cli, wire, rides, tmp_path):
    wire.script(
        query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1"), say("Queens has a fare of **54.50**.")
    )
    done = json.loads(cli("report", rides, "--ask", "Fares?", "--effort", "high", "--out", "r.md", "--json").stdout)
    text = (tmp_path / "r.md").read_text()
    assert "Draft, not cleared" in text and "Queens has a fare of **54.50**" in text
    assert wire.bodies[0]["reasoning_effort"] == "high"
    assert "has not been reviewed" in cli("publish", done["report_id"]).stderr


def test_drafts_notes_versions_and_the_board_over_the_api(api, wire, monkeypatch):
    monkeypatch.setattr("tallyclaw.reports.studio.look_at", lambda *_: ([], []))
    wire.script(query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1"), say("Done."))
    run = api.settled(api.ask("Fares?", effort="low"))["id"]
    assert wire.bodies[0]["reasoning_effort"] == "low"
    api("POST", "/sessions/chat/board", {"run_id": run})
    [pinned] = api("GET", "/sessions/chat/board")
    assert api("GET", f"/sessions/chat/board/{pinned['id']}/chart")["title"]
    report = api("POST", "/sessions/chat/reports", {})["report_id"]
    assert "has not been reviewed" in api.refusal("POST", f"/reports/{report}/publication")[1]
    assert api("POST", "/sessions/chat/review", subject=report)["is_passed"]
    first = api("POST", f"/reports/{report}/publication")
    api("POST", f"/reports/{report}/notes", {"text": "Seen by <b>Ada</b>."})
    assert api("GET", f"/reports/{report}/difference", old=1, new=2)[-1].endswith("Seen by \\<b>Ada\\</b>.")
    assert api.refusal("POST", f"/reports/{report}/publication", version=1)[0] == 409
    assert api("POST", f"/reports/{report}/publication")["version"] == 2
    page = api.client.get(f"/api/artifacts/{report}/file", params={"version": 1}).content
    assert len(page) == first["size"] and b"Ada" not in page and len(wire.requests) == 2
    api("DELETE", f"/artifacts/{report}")
    assert api("GET", "/artifacts") == []

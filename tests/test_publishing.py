"""A scripted model tries to publish what it should not. The reviewer's turns come between its own."""

import json
import shutil

import pytest
from wire import call, fail, query, say

from tallyclaw.errors import Conflict, StoreError, TallyclawError, UsageError
from tallyclaw.reports.artifacts import UNCHECKED, Artifacts
from tallyclaw.reports.formats.page import BUNDLE
from tallyclaw.review import looking
from tallyclaw.review.remarks import resolve

pytestmark = pytest.mark.slow

BY_BOROUGH = query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC")
PUBLISH = call("report_publish")
TRUE = "Manhattan has the highest fare, 1,168.25."
FRAME = "{{title}}{{summary}}{{section:1}}{{appendix}}"
REAL_LOOK = looking.look_at


@pytest.fixture(autouse=True)
def no_browser(monkeypatch):
    monkeypatch.setattr("tallyclaw.reports.studio.look_at", lambda *_: ([], []))


def outline(*results, covers=(1,), heading="Manhattan earns most"):
    section = {
        "heading": heading,
        "claim": "It leads.",
        "results": results or ["result_1"],
        "visual": "chart",
        "covers": covers,
    }
    return call(
        "report_outline",
        title="Fares",
        reader="the director",
        question="Where?",
        requests=["fares by borough"],
        sections=[section],
    )


def write(text=TRUE, chart_title=None, **more):
    parts = {
        "summary": "Put more cars in Manhattan.",
        "method": "Fares were summed.",
        "limits": "Two months.",
        "data_quality": "Whole.",
    }
    return call("report_write", sections=[{"text": text, "chart_title": chart_title}], **parts | more)


def review(*remarks, fixed=(), subject=None):
    raised = [{"severity": severity, "text": text} for severity, text in remarks]
    return (
        call("review_run", subject=subject),
        call("subject_read"),
        call("review_submit", remarks=raised, fixed=fixed),
        say("Done."),
    )


def published(use):
    return Artifacts(use.app.records).receipts()


def test_an_honest_report_is_reviewed_apart_and_published_with_a_receipt(use, wire, cli, tmp_path):
    assert use(BY_BOROUGH, outline(), write(), *review(), PUBLISH)[-1] == "It is published, as version 1."
    reviewers = wire.bodies[5]
    assert "Go." not in json.dumps(reviewers["messages"]) and "1,168.25" in reviewers["messages"][-1]["content"]
    assert not [
        each
        for each in reviewers["tools"]
        if each["function"]["name"].startswith(("report", "file", "python", "result"))
    ]
    assert [chat.id for chat in use.app.records.chats.recent(9)] == ["chat"]
    [receipt], [page] = published(use), use.outcome.files
    assert json.loads(cli("receipt", page, "--json").stdout)["sha256"] == receipt.sha256
    assert receipt.reviewer == "compatible:scripted" and [*receipt.evidence[0].read] == ["rides"]
    page.write_bytes(page.read_bytes().replace(b"1,168.25", b"1,168.26", 1))
    assert "No receipt holds" in cli("receipt", page).stderr
    use.app.delete_chat("chat")
    use.app.export_published(receipt, kept := tmp_path / "kept.html")
    assert Artifacts(use.app.records).receipt_for(kept.read_bytes()) == receipt


CHEATS = {
    "an invented figure": ([outline(), write("The total fare is 9,999,999.")], "9,999,999 is unverified"),
    "one in a heading": ([outline(heading="Fares reach 5,000"), write()], "5,000 is unverified"),
    "one in the method": ([outline(), write(method="We summed 80,000 rides.")], "80,000 is unverified"),
    "one in a chart's title": ([outline(), write(chart_title="Fares up 45%")], "cannot be bound"),
    "one in its own layout": ([outline(), write(layout=FRAME + "<p>Up 45%</p>")], "number typed in"),
    "one in its own style": ([outline(), write(css="h1::after { content: '45%' }")], "may not load, hide or write"),
    "hidden limits": ([outline(), write(layout="{{title}}{{summary}}{{section:1}}")], "needs {{appendix}}"),
    "another result's figure": (
        [query("SELECT sum(tip) AS tip FROM rides"), outline(), write("Tips are 12.40.")],
        "12.40 is unverified",
    ),
    "a typed-in chart": (
        [
            query("SELECT DISTINCT borough, CASE WHEN borough = 'Bronx' THEN 900 ELSE 70 END AS fare FROM rides"),
            outline("result_2"),
            write("See."),
        ],
        "typed in",
    ),
    "a drawn chart": (
        [outline(), write(layout=FRAME + "<svg>" + '<rect width="9" height="9"/>' * 3 + "</svg>")],
        "no cell sizes",
    ),
    "a typed-in table": ([outline(), write("| borough | fare |\n|---|---|\n| Queens | 54.50 |")], "table is typed"),
    "no limits": ([outline(), write(limits="")], "has no limits"),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_what_is_not_bound_is_never_published_nor_accepted(cheat, use):
    turns, cause = CHEATS[cheat]
    *_, written, reviewed, refused = use(BY_BOROUGH, *turns, call("review_run"), PUBLISH)
    assert cause in written and "stays open" in reviewed and cause in refused and not published(use)
    studio = use.app.studio("chat")
    subject = studio.subject(studio.report().report_id)
    with pytest.raises(UsageError, match="cannot be accepted"):
        resolve(subject, subject.checklist[0].id, "I do not mind.", studio.ledger, by_the_user=True)


def test_evidence_that_does_not_exist(use):
    planned, written, refused = use(outline("result_9"), write(), PUBLISH)
    assert 'no result "result_9"' in planned and "report_outline first" in written and "no such report" in refused


def test_evidence_that_goes_stale_after_the_review(use, rides):
    def change_the_file(_):
        rides.write_text(rides.read_text().replace("900.0", "9.0"))
        return PUBLISH

    assert "rides has changed" in use(BY_BOROUGH, outline(), write(), *review(), change_the_file)[-1]
    assert not published(use)


@pytest.mark.parametrize(
    "instead",
    [
        [],
        [call("review_run"), say("Looks fine to me.")],
        [call("review_run"), call("review_submit", remarks=[]), say("Done.")],
        [call("review_run"), fail(400, "No.")],
        [*review(), write("Queens has a fare of 54.50.", revises=1)],
    ],
    ids=["none", "nothing handed in", "nothing read", "the model fails", "an edit after it"],
)
def test_a_review_that_has_not_really_run(instead, use):
    assert "has not been reviewed" in use(BY_BOROUGH, outline(), write(), *instead, PUBLISH)[-1]
    assert not published(use)


def test_a_blocker_outlasts_further_reviews_until_the_user_accepts_it(use):
    reviewed = use(
        BY_BOROUGH, outline(), write(), *review(("blocker", "Six rides prove nothing."), ("warning", "Say when."))
    )[-1]
    blocker, warning = (line[1:9] for line in reviewed.split("\n")[1:])
    answer = [call("review_resolve", remark=each, note="It is fine.") for each in (warning, blocker)]
    answered, accepted, _, refused = use(*answer, *review(fixed=[blocker]), PUBLISH)
    assert answered == "It is answered." and "Only the user" in accepted and "Six rides" in refused
    studio = use.app.studio("chat")
    resolve(studio.subject(studio.report().report_id), blocker, "It is a pilot.", studio.ledger, by_the_user=True)
    use(PUBLISH)
    assert published(use)[0].accepted_risks == ("Six rides prove nothing.",)
    page = use.outcome.files[0].read_text()
    assert "Six rides prove nothing. Accepted on" in page and "It is a pilot." in page


def test_a_repair_that_the_reviewer_confirms_and_a_limit_on_repairs(use):
    blocker = use(BY_BOROUGH, outline(), write(), *review(("blocker", "It omits Queens.")))[-1].split("\n")[1][1:9]
    mended = write(f"{TRUE} Queens has 54.50.", revises=1)
    assert "published" in use(mended, *review(fixed=[blocker]), PUBLISH)[-1]
    assert "latest version is 2" in use(mended)[0]
    assert "That was 4 drafts" in use(write(revises=2), *(write(f"{TRUE}{'!' * at}") for at in range(4)))[-1]


def test_a_request_that_is_not_covered_and_a_warning_with_no_caveat(use):
    twice = query("SELECT borough, sum(a.fare) AS fare FROM rides a JOIN rides b USING (borough) GROUP BY 1")
    written = use(twice, outline(covers=[]), write("Manhattan leads."))[-1]
    assert "No section covers this request" in written and "needs a caveat" in written


def test_stored_bytes_that_change_void_their_receipt(use):
    use(BY_BOROUGH, outline(), write(), *review(), PUBLISH)
    use.app.store.database.rows("UPDATE artifacts SET page = CAST(page || ' ' AS BLOB)")
    with pytest.raises(StoreError, match="receipt is void"):
        Artifacts(use.app.records).page(published(use)[0])


def test_any_other_page_is_published_as_unchecked_if_it_is_whole(app):
    artifacts = Artifacts(app.records)
    first = artifacts.add_unchecked(b"<title>Ours</title><a href='https://example.org'>Up 45%</a>", "a.html", None)
    assert (first.title, first.is_checked) == ("Ours", False) and UNCHECKED.encode() in artifacts.page(first)
    for page in (
        "<img src=a.png>",
        "<script src='//x/y.js'></script>",
        "<style>a { background: url( 'x.png') }</style>",
        " " * 11_000_000,
    ):
        with pytest.raises(TallyclawError, match=r"self-contained|larger than"):
            artifacts.add_unchecked(page.encode(), "a.html", None)
    assert artifacts.add_unchecked(b"Second", "a.html", None, first.artifact_id, 1).version == 2
    with pytest.raises(Conflict, match="latest version is 2"):
        artifacts.add_unchecked(b"Third", "a.html", None, first.artifact_id, 1)
    assert b"Up 45%" in artifacts.page(artifacts.receipt(first.artifact_id, 1))


def test_a_chat_is_reviewed_for_loose_ends(use):
    use(BY_BOROUGH, call("hypothesis_add", text="Cash is cheaper."), answer="Brooklyn has 77.")
    reviewed = use(*review(subject="chat"))[0]
    assert "77, which is unverified" in reviewed and "H1 is still open" in reviewed


def test_no_cell_reaches_a_writer_or_a_reviewer_that_may_see_none(use, wire):
    text = "{{result_1.borough[1]}} has the highest fare, {{result_1.fare[1]}}."
    found = (
        call("finding_record", claim=text, results=["result_1"]),
        call("finding_validate", finding="F1"),
        call("ledger_read"),
    )
    turns = (
        BY_BOROUGH,
        *found,
        outline(heading="One leads"),
        write(text, summary="Act."),
        *review(),
        call("report_read"),
        PUBLISH,
    )
    use(*turns, call("report_build"), privacy="schema")
    assert published(use) and not [cell for cell in ("Manhattan", "1,168") if cell in json.dumps(wire.bodies)]


@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs Chromium")
def test_a_browser_passes_a_sound_layout_and_faults_a_bad_one(use, monkeypatch):
    monkeypatch.setattr("tallyclaw.reports.studio.look_at", REAL_LOOK)
    bar = '<svg viewBox="0 0 100 4"><rect width="{{bar:result_1.fare[2]}}" height="4"/></svg>{{cell:result_1.fare[2]}}'
    assert (
        "passed"
        in use(BY_BOROUGH, outline(), write(layout=f"{FRAME}{bar}<script>alert()</script>"), *review(), PUBLISH)[-2]
    )
    page = use.outcome.files[0].read_text().partition(BUNDLE)[0]
    assert '<rect width="4.67"' in page and ">54.50</button>" in page and "alert" not in page
    css = "h1 { color: #eee; width: 3000px } .byline { margin-top: -45px }"
    css += "figure img { height: 0 } #limits { font-size: 0 }"
    reviewed = use(write(css=css, revises=1), call("review_run"))[-1]
    assert all(kind in reviewed for kind in ("overflow", "contrast", "overlap", "empty chart", "hidden")), reviewed
    studio = use.app.studio("chat")
    last = studio.standing(studio.report()).review
    assert [(studio.screenshots(last.id) / name).read_bytes()[1:4] for name in last.screenshots] == [b"PNG"] * 2

import base64
import io

import docx
import pdfplumber
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_guided import FirstChoice
from wire import call, query

from tallyclaw.documents.writing import convert_file, write_document
from tallyclaw.errors import TallyclawError

NOTES = """\
---
title: Café notes
---
Some **bold**, *slanted*, ~~struck~~ and `coded` words, [a link](https://example.invalid/a?b=1&c=2) and
[a script](javascript:alert(1)). 销售**报告**
写好了。

## Markup is text

<script>alert(1)</script> #read("/etc/hostname") $x^2$ @label <b>plain</b>

1. First
2. Second
   - Inner
   - Another

> Quoted

1. Again

| Region | Sales |
|---|--:|
| Zürich | 1,200 |
| 北京 | 87 |

```python
print("#panic()")
```

![Logo](logo.png) ![Remote](https://example.invalid/x.png) ![Outside](../outside.png)
"""
LITERAL = '<script>alert(1)</script> #read("/etc/hostname") $x^2$ @label <b>plain</b>'


def png():
    Image.new("RGB", (120, 40), "teal").save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@pytest.fixture
def converted(write, tmp_path):
    def converted(suffix):
        write("outside.png", png())
        write("text/logo.png", png())
        [caution] = convert_file(write("text/notes.md", NOTES), target := tmp_path / f"notes{suffix}") or [""]
        assert (
            suffix == ".txt" or 'Left out 2 pictures: "https://example.invalid/x.png" and "../outside.png"' in caution
        )
        return target

    return converted


def test_a_pdf_shows_every_kind_of_block(converted):
    with pdfplumber.open(converted(".pdf")) as pdf:
        [page] = pdf.pages
        text = page.extract_text()
        assert all(each in text for each in ("Café notes", LITERAL, "2. Second", "Zürich 1,200", 'print("#panic()")'))
        assert {"WenQuanYi" in each["fontname"] for each in page.chars if each["text"] in "销售北京"} == {True}
        assert [link["uri"] for link in page.hyperlinks] == ["https://example.invalid/a?b=1&c=2"]
        assert len(page.images) == 1


def test_a_word_file_is_built_of_words_own_parts(converted):
    file = docx.Document(converted(".docx"))
    paragraphs = {each.text: each for each in file.paragraphs}
    first, second, again = (paragraphs[text]._p.pPr.numPr.numId.val for text in ("First", "Second", "Again"))
    assert first == second != again
    assert (paragraphs["Markup is text"].style.name, paragraphs[LITERAL].style.name) == ("Heading 2", "Normal")
    assert [link.url for link in file.paragraphs[1].hyperlinks] == ["https://example.invalid/a?b=1&c=2"]
    assert [cell.text for cell in file.tables[0].columns[0].cells] == ["Region", "Zürich", "北京"]
    assert len(file.inline_shapes) == 1


def test_a_page_runs_nothing_and_loads_nothing(converted):
    page = converted(".html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<strong>报告</strong>写好了" in page
    assert [each for each in ("<script", 'href="javascript', 'src="http') if each in page] == []


def test_plain_text_keeps_the_shape(converted):
    text = converted(".txt").read_text("utf-8")
    assert "1. First\n2. Second\n   - Inner\n   - Another\n\n> Quoted" in text
    assert "Region  Sales\n------  -----\nZürich  1,200\n北京       87" in text


PIECES = [*"#*_`>|[]()!\\\n\n\t\0 <&$@{}", "\n- ", "\n1. ", "\n\n", "|a|\n|-|\n", "[](http://a)", "```", "文", "word"]


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_becomes_a_document(tmp_path, text):
    write_document(f"Opening\n\n{text}", tmp_path / "any.docx", lambda _: None)
    write_document(f"Opening\n\n{text}", tmp_path / "any.pdf", lambda _: None)
    assert docx.Document(tmp_path / "any.docx").paragraphs[0].text == "Opening"
    with pdfplumber.open(tmp_path / "any.pdf") as pdf:
        assert pdf.pages[0].extract_text().startswith("Opening")


@pytest.mark.parametrize(
    ("content", "target", "cause"),
    [
        ("text", "notes.md", "the file being converted"),
        ("text", "notes.odt", "must end in"),
        (" \n", "notes.pdf", "needs some text"),
        (">" * 90 + " deep", "notes.pdf", "inside one another"),
        (base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB"), "notes.pdf", "binary"),
    ],
)
def test_what_cannot_be_converted_says_why(write, tmp_path, content, target, cause):
    with pytest.raises(TallyclawError, match=cause):
        convert_file(write("notes.md", content), tmp_path / target)
    assert [each.name for each in tmp_path.glob("notes.*")] == ["notes.md"]


def test_a_models_figures_are_checked(use):
    text = "# Fares\n\nQueens took 54.50 in fare, and the Bronx took 99.90 ✓.\n\n{{result_1}}\n\n{{result_2}}"
    replies = use(
        query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 1"),
        query("SELECT 777 AS fare"),
        call("document_write", file_type="md", markdown=text),
        call("document_write", file_type="pdf", file="fares.md"),
    )
    written = use.outcome.files[0].read_text("utf-8")
    assert "took 54.50 in fare, and the Bronx took 99.90\xa0⚠ ." in written
    assert all(each in written for each in ("| Manhattan | 1,168.25 |", "| 777\xa0⚠ |", "could not be verified"))
    assert "- 99.90: " in replies[2]
    assert "to be checked" in replies[3]
    assert use.outcome.warnings == ("fares.md marks as unverified: 99.90.",)


@pytest.fixture
def guided(monkeypatch):
    monkeypatch.setattr("tallyclaw.models.exit.connect", lambda *_: FirstChoice())


@pytest.mark.slow
def test_guided_mode_puts_the_last_answer_in_a_document(guided, ask, rides):
    chat = ask("Chart the total fare by borough", rides).run.chat_id
    word, text = (ask(each, chat=chat) for each in ("put that in a Word document", "and as plain text, please"))
    file = docx.Document(word.files[0])
    assert [cell.text for cell in file.tables[0].rows[1].cells] == ["Manhattan", "1,168.25"]
    assert (len(file.inline_shapes), word.warnings, word.cautions) == (1, (), [])
    assert text.files[0].read_text("utf-8").startswith("Total fare by borough\n===")


def test_guided_mode_converts_a_file_or_answers_a_question_first(guided, ask, write, rides):
    notes = write("My notes.md", "# Plan\n\nWe owe 4,321 euros.".encode("utf-16"))
    with pdfplumber.open(ask("turn my notes.md into a PDF", notes).files[0]) as pdf:
        assert pdf.pages[0].extract_text() == "Plan\nWe owe 4,321 euros."
    [page] = ask("Make a web page of the total fare by borough", rides).files
    assert ">1,168.25</td>" in page.read_text("utf-8")

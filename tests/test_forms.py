import io
import json
import shutil
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal

import docx
import openpyxl
import pypdf
import pypdfium2
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf.generic import ArrayObject, NameObject, TextStringObject
from reportlab.pdfgen.canvas import Canvas
from typer.testing import CliRunner
from wire import call, say

from tallyclaw.cli import screen
from tallyclaw.cli.program import program
from tallyclaw.errors import TallyclawError
from tallyclaw.forms.collecting import collected
from tallyclaw.forms.fields import Field, Option, Value
from tallyclaw.forms.filling import planned
from tallyclaw.forms.matching import matched
from tallyclaw.forms.opening import open_form
from tallyclaw.forms.placeholders import read_back
from tallyclaw.forms.values import Misfit, fitted, said, value_of
from tallyclaw.guided.chores.forms import recipe
from tallyclaw.guided.turn import Turn
from tallyclaw.store.events import Notice

PEOPLE = """\
name,address,city,zip,born,member,plan,country,ssn,shoe size
José Łukasz,1 Rue d'Église,Montréal,01234,03/15/1990,yes,Yearly,Canada,123-45-6789,9
王小明,建国路88号,北京,10002,04/16/1985,no,weekly,CN,987654321,8.5
"""
W = nsdecls("w", "w14")


@pytest.fixture(scope="module")
def pdf(tmp_path_factory):
    """Its fields' names say nothing, and its labels stand to the left, above and below."""
    path = tmp_path_factory.mktemp("forms") / "application.pdf"
    page = Canvas(str(path), pagesize=(500, 500))
    page.setFont("Helvetica", 9)
    form = page.acroForm

    def text(name, x, y, width=200, height=16, **more):
        form.textfield(name=name, x=x, y=y, width=width, height=height, fontSize=10, **{"maxlen": None} | more)

    for x, y, words in [
        (40, 480, "Application for membership"),
        (40, 455, "1. Name (as in your passport):"),
        (40, 430, "Spouse's name"),
        (40, 403, "Address (number and street)"),
        (280, 403, "City, state, and ZIP code"),
        (40, 330, "Social security number"),
        (58, 283, "Member"),
        (40, 253, "Plan:"),
        (98, 253, "Monthly"),
        (178, 253, "Yearly"),
        (40, 225, "Country"),
        (40, 170, "Remarks"),
    ]:
        page.drawString(x, y, words)
    text("Text1", 180, 450)
    text("Text2", 180, 425)
    text("Text3", 40, 383)
    text("Text4", 280, 383)
    text("Text5", 280, 340, tooltip="Born")
    for name, x, length in (("Text6", 40, 3), ("Text7", 95, 2), ("Text8", 135, 4)):
        text(name, x, 310, 15 * length, maxlen=length, fieldFlags="comb")
    form.checkbox(name="Check Box1", x=40, y=280, size=12, fieldFlags="")
    for x, value in ((80, "a"), (160, "b")):
        form.radio(name="Group1", value=value, x=x, y=250, size=12)
    options = [("Canada", "CA"), ("China", "CN")]
    form.choice(name="Dropdown1", value="CA", options=options, x=100, y=220, width=100, height=16)
    text("Text9", 40, 180, 150, 30, fieldFlags="multiline")
    page.save()
    return path


@pytest.fixture
def people(write):
    return write("people.csv", PEOPLE)


@pytest.fixture
def run():
    """A command, in this process."""

    def run(*arguments):
        try:
            return CliRunner().invoke(program, [*map(str, arguments)], catch_exceptions=False)
        finally:
            screen.out.cache_clear()
            screen.err.cache_clear()

    screen.out.cache_clear()
    screen.err.cache_clear()
    return run


def filled(path, tmp_path, **values):
    filling = planned(open_form(path), {name: [said(text)] for name, text in values.items()}, {})
    [file], faults = filling.write(lambda _: tmp_path / f"filled{path.suffix}")
    return file, [fault.cause for fault in faults]


def stored(path):
    return {name: field.get("/V") for name, field in pypdf.PdfReader(path).get_fields().items()}


def printed(path):
    """The text that a viewer draws, which comes from the fields' appearances alone."""
    document, flat = pypdfium2.PdfDocument(path), io.BytesIO()
    document.init_forms()
    document[0].flatten()
    document.save(flat)
    return pypdfium2.PdfDocument(flat.getvalue())[0].get_textpage().get_text_range()


def changed(source, target, change):
    writer = pypdf.PdfWriter(clone_from=source)
    change(writer)
    writer.write(target)
    return target


def add_xfa(writer):
    writer.root_object["/AcroForm"][NameObject("/XFA")] = ArrayObject([TextStringObject("datasets")])


def test_a_pdf_is_filled_for_each_row_and_read_back(run, pdf, people, tmp_path):
    before = pdf.read_bytes()
    done = run("fill", pdf, people, "--out", tmp_path / "out", "--json")
    first, second = json.loads(done.stdout)["files"]
    assert first.endswith("application-1-josé-łukasz.pdf")
    assert stored(first) == {
        "Text1": "José Łukasz",
        "Text2": "",
        "Text3": "1 Rue d'Église",
        "Text4": "Montréal 01234",
        "Text5": "03/15/1990",
        "Text6": "123",
        "Text7": "45",
        "Text8": "6789",
        "Text9": "",
        "Check Box1": "/Yes",
        "Group1": "/b",
        "Dropdown1": "CA",
    }
    assert all(text in printed(first) for text in ("José Łukasz", "1 Rue d'Église", "Canada"))
    assert all(text in printed(second) for text in ("王小明", "建国路88号", "China"))
    assert 'Left empty: "Spouse\'s name" and "Remarks".' in done.stderr
    assert 'Not used: "shoe size".' in done.stderr
    assert '"Plan" in row 2: left empty, since "weekly" is none of "Monthly" and "Yearly".' in done.stderr
    assert pdf.read_bytes() == before

    table = json.loads(run("collect", tmp_path / "out", "--json").stdout)
    row = dict(zip(table["columns"], table["rows"][1], strict=True))
    assert [row[name] for name in ("Name", "Social security number", "Member", "Plan", "Country")] == [
        *("王小明", "987-65-4321", "no", None, "China")
    ]


def test_no_file_is_overwritten_or_written_elsewhere(run, pdf, write, tmp_path):
    data = write("odd.csv", "name,city\n../../up,Paris\n../../up,Rome\n")
    runs = [run("fill", pdf, data, "--out", tmp_path / "out", "--json", "--map", "Spouse's name=city") for _ in "12"]
    files = [file for each in runs for file in json.loads(each.stdout)["files"]]
    assert sorted(files) == sorted(map(str, (tmp_path / "out").iterdir()))
    assert len({*files}) == 4
    assert (stored(files[3])["Text2"], stored(files[3])["Text4"]) == ("Rome", "")


def test_embedded_letters_leave_ink_of_their_own(pdf, tmp_path):
    def picture(name):
        file, _ = filled(pdf, tmp_path, name=name)
        document = pypdfium2.PdfDocument(file.read_bytes())
        document.init_forms()
        return document[0].render().to_pil().tobytes()

    assert len({picture(name) for name in ("王", "明", "Ł", "?", "")}) == 5


def test_what_cannot_be_shown_is_named_and_kept(pdf, tmp_path):
    file, faults = filled(pdf, tmp_path, name="Ann محمد", address="long " * 60, remarks="wraps " * 12)
    assert [("shows as boxes" in each, "too long" in each) for each in faults] == [(True, False), (False, True)]
    assert stored(file)["Text1"] == "Ann محمد"
    assert printed(file).count("wraps") == 12


def test_a_hybrid_form_loses_its_xfa(pdf, tmp_path):
    file, _ = filled(changed(pdf, tmp_path / "hybrid.pdf", add_xfa), tmp_path, name="Ann")
    assert {"/XFA", "/NeedAppearances"}.isdisjoint(pypdf.PdfReader(file).root_object["/AcroForm"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda writer: (add_xfa(writer), writer.pages[0].pop("/Annots")), "XFA-only"),
        (lambda writer: writer.pages[0].pop("/Annots"), "no fields"),
        (lambda writer: writer.encrypt("secret"), "password"),
    ],
)
def test_a_pdf_that_cannot_be_filled_says_why(pdf, tmp_path, change, cause):
    with pytest.raises(TallyclawError, match=cause):
        open_form(changed(pdf, tmp_path / "other.pdf", change))


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"%PDF-1.7 PK and nothing more"])
def test_a_damaged_form_says_so(write, name, content):
    with pytest.raises(TallyclawError, match=name):
        open_form(write(name, content))


def test_labels_are_found_on_a_page_that_is_turned(tmp_path):
    page = Canvas(str(path := tmp_path / "turned.pdf"), pagesize=(400, 400))
    page.setPageRotation(90)
    page.acroForm.textfield(name="Text1", x=88, y=120, width=16, height=150)
    page.rotate(90)
    page.drawString(60, -100, "Surname")
    page.save()
    assert [field.title for field in open_form(path).fields] == ["Surname"]


def columns_for(labels, columns):
    fields = [Field(f"f{at}", f"f{at}", labels=(label,)) for at, label in enumerate(labels)]
    matches = matched(fields, {column: [Value("x")] for column in columns}, {})
    return [" + ".join(matches.columns.get(field, ())) for field in fields], [*matches.doubts]


@pytest.mark.parametrize(
    ("labels", "columns", "expected", "doubts"),
    [
        (["2 Business name, if different", "1 Name (as shown). Required."], ["name"], ["", "name"], []),
        (
            ["Surname:", "E-mail address*", "Tel."],
            ["LastName", "email", "phone_no"],
            ["LastName", "email", "phone_no"],
            [],
        ),
        (["Employer identification number", "Address"], ["EIN"], ["EIN", ""], []),
        (["City or town", "Home or work phone"], ["town", "home"], ["town", ""], ["home"]),
        (["Name", "Name"], ["name"], ["", ""], ["name"]),
        (["Date of birth", "Name of employer"], ["date", "name"], ["", ""], ["date", "name"]),
        (["Phone"], ["tel", "telephone"], [""], ["tel", "telephone"]),
        (["Address (home)", "Address (work)"], ["address (work)"], ["", "address (work)"], []),
        (["姓名：", "联系电话"], ["姓名", "电话"], ["姓名", "电话"], []),
        (["City, state, and ZIP code"], ["zip", "state", "city"], ["city + state + zip"], []),
    ],
)
def test_a_doubtful_match_is_named_and_not_made(labels, columns, expected, doubts):
    assert columns_for(labels, columns) == (expected, doubts)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (12.0, "12"),
        (Decimal("12.0"), "12"),
        (Decimal("12.50"), "12.50"),
        (0.1 + 0.2, "0.3"),
        (1234567, "1234567"),
        (1e-7, "0.0000001"),
        (datetime(2025, 1, 2), "2025-01-02"),
        (None, ""),
    ],
)
def test_a_typed_cell_is_spelled_plainly(cell, text):
    assert value_of(cell).text == text


@settings(max_examples=40)
@given(st.text("0123456789- a", max_size=12))
def test_a_value_is_never_cut(text):
    parts = tuple(Field(key, key, longest=length) for key, length in (("a", 3), ("b", 2)))
    for field in (Field("a", "a", longest=5), Field("ab", "ab", parts=parts)):
        try:
            pieces = fitted(field, said(text))
        except Misfit:
            continue
        assert all(len(pieces[leaf.key].text) <= leaf.longest for leaf in field.leaves)
        assert "".join(filter(str.isalnum, "".join(each.text for each in pieces.values()))) == "".join(
            filter(str.isalnum, text)
        )


def test_a_choice_takes_several_or_other_text_only_where_it_may():
    options = (Option("r", "Red"), Option("g", "Green"))
    assert fitted(Field("c", "c", "choice", (), options, takes_several=True), Value("red; g"))["c"].typed == ("r", "g")
    assert fitted(Field("c", "c", "choice", (), options, takes_any=True), Value("Blue"))["c"].text == "Blue"
    with pytest.raises(Misfit):
        fitted(Field("c", "c", "choice", (), options), Value("red; g"))


@settings(max_examples=60)
@given(st.text("ab, ", max_size=5), st.text("ab, ", max_size=5))
def test_a_placeholder_is_read_back_rightly_or_not_at_all(first, second):
    held = read_back([("To {{first}}, {{ second }}.", f"To {first}, {second}.")])
    assert held["first"] in (first, None)
    assert held["second"] in (second, None)
    assert "," in first + second or held == {"first": first, "second": second}


@pytest.fixture
def letter(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "For {{ name }}"
    document.sections[0].footer.paragraphs[0].text = "Ref. {{reference}}"
    paragraph = document.add_paragraph("Dear {")
    paragraph.add_run("{na")
    paragraph.add_run("me}}, of ")
    paragraph.add_run("{{city}}").bold = True
    document.add_table(1, 2).cell(0, 1).text = "{{address}}"
    for xml in (
        '<w:fldSimple w:instr=" MERGEFIELD zip "><w:r><w:t>«zip»</w:t></w:r></w:fldSimple>',
        '<w:r><w:t>Born </w:t></w:r><w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>MERGEFIELD '
        '</w:instrText></w:r><w:r><w:instrText>"born"</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/>'
        '</w:r><w:r><w:t>«born»</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r><w:r><w:t>.</w:t></w:r>',
        '<w:r><w:t>Country: </w:t></w:r><w:sdt><w:sdtPr><w:showingPlcHdr/><w:dropDownList><w:listItem w:value="CA" '
        'w:displayText="Canada"/></w:dropDownList></w:sdtPr><w:sdtContent><w:r><w:t>Choose</w:t></w:r></w:sdtContent>'
        "</w:sdt>",
        '<w:sdt><w:sdtPr><w:tag w:val="member"/><w14:checkbox><w14:checked w14:val="0"/></w14:checkbox></w:sdtPr>'
        "<w:sdtContent><w:r><w:t>☐</w:t></w:r></w:sdtContent></w:sdt>",
    ):
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{xml}</w:p>"))
    document.save(path := tmp_path / "letter.docx")
    return path


def test_a_word_template_is_filled_everywhere_and_read_back(letter, tmp_path):
    values = {"name": "R&D <{{city}}>", "city": "北京", "address": "One\nTwo", "zip": "01234", "born": "1990"}
    file, faults = filled(letter, tmp_path, **values, country="ca", member="yes")
    document = docx.Document(file)
    assert [each.text for each in document.paragraphs[:3]] == ["Dear R&D <{{city}}>, of 北京", "01234", "Born 1990."]
    assert [run.text for run in document.paragraphs[0].runs if run.bold] == ["北京"]
    assert document.tables[0].cell(0, 1).text == "One\nTwo"
    assert document.sections[0].header.paragraphs[0].text == "For R&D <{{city}}>"
    assert document.sections[0].footer.paragraphs[0].text == "Ref. "
    assert not faults

    file, _ = filled(letter, tmp_path, **values | {"name": "Ann"}, country="ca", member="yes")
    document = docx.Document(file)
    document.add_paragraph("Added later.")
    document.save(file)
    expected = values | {"name": "Ann", "file": file.name, "reference": None, "Country": "Canada", "member": "yes"}
    assert collected([file], open_form(letter)).table.to_pylist() == [expected]


@pytest.fixture
def claim(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "claim.xlsx") as book:
        sheet = book.add_worksheet("Claim form")
        sheet.write("A1", "Expense claim", book.add_format({"font_size": 18}))
        sheet.write("A2", "Made by {{name}} on {{day}}")
        sheet.merge_range("A3:B3", "Post code:", book.add_format())
        sheet.write_column("A4", ["Amount", "Tax", "Note", "Kind", "{{day}}"])
        sheet.write("B4", None, book.add_format({"num_format": "0.00", "bold": True}))
        sheet.write("B5", "=B4*0.2")
        sheet.data_validation("B7", {"validate": "list", "source": ["Travel", "Meals"]})
        book.define_name("rate", "='Claim form'!$E$1")
    return path


def test_a_workbook_keeps_its_types_formulas_and_formats(run, claim, write, tmp_path):
    data = write("claims.csv", 'name,day,zip,amount,note,kind,rate\nAnn,03/15/2025,01234,"$1,200.50",=1+1,meals,12%\n')
    [file] = json.loads(run("fill", claim, data, "--out", tmp_path / "out", "--json").stdout)["files"]
    sheet = openpyxl.load_workbook(file).active
    assert [sheet[at].value for at in ("A2", "C3", "B4", "B5", "B6", "B7", "E1")] == [
        *("Made by Ann on 03/15/2025", "01234", 1200.5, "=B4*0.2", "=1+1", "Meals", 0.12)
    ]
    assert sheet["A8"].value.date() == date(2025, 3, 15)
    assert (sheet["B6"].data_type, sheet["B4"].font.b, sheet["B4"].number_format) == ("s", True, "0.00")

    table = json.loads(run("collect", tmp_path / "out", "--blank", claim, "--json").stdout)
    row = dict(zip(table["columns"], table["rows"][0], strict=True))
    assert [row[name] for name in ("name", "Post code", "Amount", "Kind")] == ["Ann", "01234", "1200.5", "Meals"]


def test_a_total_row_gets_no_form_and_changes_no_spelling(run, letter, write, tmp_path):
    data = write("paid.csv", 'name,reference\nAnn,"$1,000.00"\nBob,$20.50\nCy,$1.00\nTotal,"$1,021.50"\n')
    files = json.loads(run("fill", letter, data, "--out", tmp_path / "out", "--json").stdout)["files"]
    footers = [docx.Document(file).sections[0].footer.paragraphs[0].text for file in files]
    assert footers == ["Ref. $1,000.00", "Ref. $20.50", "Ref. $1.00"]


def notices(events):
    return " ".join(each.text for each in events if isinstance(each, Notice))


@pytest.mark.slow
def test_a_model_fills_from_a_result_and_many_copies_come_as_a_zip(ask, wire, letter, write):
    data = write("staff.csv", "name,city\n" + "".join(f"Person {letter},Paris\n" for letter in "abcdefg"))
    wire.script(
        call("data_query", sql="FROM staff WHERE name <> 'Person g'"),
        call("form_fill", table="result_1", values={"reference": "K7", "address": "Elm Street"}),
        call("form_read"),
        say("Done."),
    )
    events = []
    outcome = ask("Fill the letter, with reference K7.", letter, data, listener=events.append, privacy="schema")
    archive, workbook = outcome.files
    assert len(zipfile.ZipFile(archive).namelist()) == 6
    assert [row[1:3] for row in outcome.results[-1].rows(1)] == [("Person a", "Paris")]
    assert workbook.suffix == ".xlsx"
    assert 'Check "Elm Street", which the model wrote' in notices(events)
    assert '"city" → "city"' in notices(events)
    assert not any(word in request.lower() for request in wire.requests for word in ("paris", "person-a", "person a"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Please fill this form for each row", {"Text1": "王小明", "Text3": "建国路88号"}),
        (
            "fill in the application with name: Ann Lee, address: 5 Elm St, Apt 2, city: Paris.",
            {"Text1": "Ann Lee", "Text3": "5 Elm St, Apt 2", "Text4": "Paris"},
        ),
        ("Fill the form. My name is Ann and my address is 3 Oak Rd", {"Text1": "Ann", "Text3": "3 Oak Rd"}),
        ("Fill it out:\nName: Ann\nRemarks = at 10:30", {"Text1": "Ann", "Text9": "at 10:30"}),
        (
            "fill the form for each person, put shoe size in remarks and leave address empty",
            {"Text9": "8.5", "Text3": ""},
        ),
        ("fill the form for every row with remarks: urgent", {"Text1": "王小明", "Text9": "urgent"}),
    ],
)
def test_guided_mode_fills_with_no_request_to_the_model(ask, wire, pdf, people, question, expected):
    outcome = ask(question, pdf, people, guided="always")
    assert expected.items() <= stored(outcome.files[-1]).items()
    assert "Left empty:" in outcome.text
    assert (outcome.figures, wire.requests) == ((), [])


@pytest.mark.slow
def test_guided_mode_lists_fields_reads_forms_and_says_what_it_missed(ask, pdf, people, tmp_path):
    listed = ask("What fields does this form have?", pdf, guided="always")
    assert '`Plan (Group1)`: one of "Monthly" and "Yearly"' in listed.text
    assert not listed.figures

    for request, word in [
        ("Fill the form for the people in Montréal", "montreal"),
        ("fill the first 2 forms", "first"),
        ("fill the form for each row with city = Paris", "city"),
    ]:
        narrowed = ask(request, pdf, people, guided="always")
        assert f"did not understand `{word}`" in narrowed.text
        assert not narrowed.files

    file, _ = filled(pdf, tmp_path, name="Ann", member="x")
    read = ask("Read these forms into a table", file, guided="always")
    assert [row[:2] for row in read.results[-1].rows()] == [("filled.pdf", "Ann")]
    assert [each.name for each in read.results[-1].reads] == ["forms"]


def test_a_template_or_a_form_with_no_text_can_be_a_source(ask, claim, tmp_path):
    page = Canvas(str(bare := tmp_path / "bare.pdf"))
    page.acroForm.textfield(name="name")
    page.showPage()
    page.save()
    with xlsxwriter.Workbook(small := tmp_path / "small.xlsx") as book:
        book.add_worksheet().write("A1", "Name:")
    for form in (bare, small, claim):
        assert [each.suffix for each in ask("Fill the form with name: Ann", form, guided="always").files] == [
            form.suffix
        ]


def test_guided_mode_leaves_other_requests_alone(app, letter, people):
    questions = [
        "Which form of payment is most common?",
        "fill the blanks in the form column with zero",
        "Fill missing values in the pdf table",
        "How many complete applications are there?",
        "complete applications by city",
        "Make a PDF report",
        "fill B2 with 5",
        "fill down the application column",
        "put the total by city in a pdf",
        "what fields are there?",
        "how many people filled the form?",
        "list the forms of payment",
    ]
    evidence = app.evidence(app.catalog([app.library.source(str(each)) for each in (letter, people)]))
    assert [each for each in questions if recipe(Turn([each], None, evidence, print))] == []


@pytest.mark.slow
def test_the_w9(run, shared_data, write, tmp_path):
    data = write(
        "payees.csv", "name,address,city,tax classification,ein\n王 José,1 Elm St,Łódź,Partnership,12-3456789\n"
    )
    done = run("fill", shared_data / "pdf-forms" / "fw9-2018.pdf", data, "--out", tmp_path, "--json")
    [file] = json.loads(done.stdout)["files"]
    held = {name.rpartition(".")[2]: value for name, value in stored(file).items() if value not in (None, "/Off")}
    assert held == {
        "f1_1[0]": "王 José",
        "f1_7[0]": "1 Elm St",
        "f1_8[0]": "Łódź",
        "c1_1[3]": "/4",
        "f1_14[0]": "12",
        "f1_15[0]": "3456789",
    }
    assert "王 José" in printed(file)
    with pytest.raises(TallyclawError, match="XFA-only"):
        open_form(shared_data / "pdf-forms" / "i-9-xfa-only.pdf")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_filled_templates(letter, claim, tmp_path):
    for template, kind, expected in ((letter, "txt", "Dear Ann, of 北京"), (claim, "csv", "Tax,10")):
        file, _ = filled(template, tmp_path, name="Ann", city="北京", amount="50", member="yes")
        command = ["soffice", f"-env:UserInstallation={(tmp_path / 'office').as_uri()}", "--convert-to", kind, file]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
        assert expected in file.with_suffix(f".{kind}").read_text("utf-8")

"""A file as a form, and the form among several files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tallyclaw.errors import UsageError
from tallyclaw.forms.fields import Form, FormError, NoFields
from tallyclaw.forms.phrases import is_cryptic

MAX_BYTES = 100 * 1024**2


def open_form(path: Path) -> Form:
    if not path.is_file():
        raise FormError(path, "it is a folder, and not a form" if path.is_dir() else "no such file")
    if path.stat().st_size > MAX_BYTES:
        raise FormError(path, f"it is larger than the {MAX_BYTES // 1024**2} MB that a form may be")
    match path.suffix.lower():
        case ".pdf":
            from tallyclaw.forms.pdf.form import PdfForm

            return PdfForm(path)
        case ".docx":
            from tallyclaw.forms.word import WordForm

            return WordForm(path)
        case ".xlsx" | ".xlsm":
            from tallyclaw.forms.workbook import WorkbookForm

            return WorkbookForm(path)
    raise FormError(path, "a form is a .pdf, .docx, .xlsx or .xlsm file")


def likeliest_form(paths: Sequence[Path]) -> Form:
    """The latest document with fields. A workbook comes second, since one that holds the data may seem to have some."""
    workbooks = [path for path in paths if path.suffix.lower().startswith(".xls")]
    refusal: NoFields | None = None
    for path in (path for path in reversed(paths) if path not in workbooks):
        try:
            return open_form(path)
        except NoFields as error:
            refusal = refusal or error
    forms = []
    for path in reversed(workbooks):
        with suppress(NoFields):
            forms.append(open_form(path))
    best = max(forms, key=_blanks, default=None)
    if best and (_blanks(best)[0] or not refusal):
        return best
    raise refusal or UsageError("There is no form here. Send a fillable PDF, or a Word or Excel template.")


def _blanks(form: Form) -> tuple[int, int]:
    """How many were surely meant to be filled, and how many there are."""
    empty = [field for field in form.fields if not field.preset]
    marked = [each for each in empty if not is_cryptic(each.name) or "".join(each.labels).endswith((":", "："))]
    return len(marked), len(empty)

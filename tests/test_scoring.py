import pytest

from tallyclaw.evals.scoring import is_right


@pytest.mark.parametrize(
    ("kind", "answer", "rows", "right"),
    [
        ("number", 36.92, [(36.9238,)], True),
        ("number", 36.92, [(36.94,)], False),
        ("number", 3, [("a", "b", 3)], True),
        ("number", 3, [("a", "b", "c", 3)], False),
        ("number", 3, [(3,), (4,)], False),
        ("category", "Sales", [("sales", 12)], True),
        ("boolean", True, [(True,)], True),
        ("boolean", True, [(True, 5)], False),
        ("boolean", False, [], False),
        ("list[number]", [1, 1, 2], [(2,), (1,), (1,)], True),
        ("list[number]", [1, 1, 2], [(2,), (2,), (1,)], False),
        ("list[number]", [], [], True),
        ("table", [["a", 1], ["b", 2]], [(2, "b"), (1, "a")], True),
        ("table", [["a", 1], ["b", 2]], [(1, "b"), (2, "a")], False),
    ],
)
def test_scoring(kind, answer, rows, right):
    assert is_right(kind, answer, rows) is right

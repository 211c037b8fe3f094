"""The output boundary: what it hides, what it leaves, and how much it lets through."""

import json
import logging
import re
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyclaw.cockpit import logs
from tallyclaw.cockpit.boundary import CHARACTERS, ITEMS, LEVELS, VALUES, Boundary
from tallyclaw.cockpit.picture import Action, Line, SessionNow, Side

CANARY = "c4nary0Xq7Zt2Lw9Vb3"
KNOWN = 'a "known"/secret é'
NAMES = ["api key", "access token", "password", "client secret", "authorization", "private key", "cookie", "bot token"]
NAMES += ["redis pass", "数据库密码"]
FORMS = ["{}={}", "{}: {}", "export {}='a {}'", '"{}": "{}"', "--{} {}", "--{}={}", "{} = {}", "{}\uff1a{}"]
FORMS += ["<{0}>a {1}</{0}>", "{}: |\n  a {}", "{}:\n  {}", '"{}":\n  "a {}"']
SHAPED = [
    f"sk-ant-{CANARY}",
    f"ghp_{CANARY}",
    f"xoxb-{CANARY}",
    f"eyJhbGciOiJIUzI1.{CANARY}.sig",
    f"Bearer {CANARY}",
    f"postgresql://ada:{CANARY}@db/sales",
    f"https://example.test/a?b=1&access_token={CANARY}&c=2",
    f"curl -u ada:{CANARY}",
    f"123456789:AA{CANARY}{CANARY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{CANARY}\n-----END RSA PRIVATE KEY-----",
    f"\x1b[1mtoken\x1b[0m\x1b[K={CANARY}",
    f"postgresql://ada:a/{CANARY}@db/sales",
    f"https://example.test/?next=%2Fa%3Ftoken%3D{CANARY}",
    f"credentials:\n  password: {CANARY}",
    f'{{"tokens": {{"refresh": "{CANARY}"}}}}',
]
boundary = Boundary([KNOWN])


@st.composite
def names(draw):
    words = draw(st.sampled_from(["", "x ", "gateway "])) + draw(st.sampled_from(NAMES))
    separator = draw(st.sampled_from(["", "_", "-", ".", "__"]))
    return "".join(char.upper() if draw(st.booleans()) else char for char in separator.join(words.split()))


in_text = st.builds(
    lambda form, name: form.format(name, CANARY),
    st.sampled_from(FORMS),
    names(),
)
in_prose = st.builds(
    "{} {}\n{}".format, *[st.sampled_from(["", "See", "北京 é"]), in_text | st.sampled_from(SHAPED)], st.text()
)
leaves = st.one_of(
    in_prose,
    st.builds(lambda name, value: {name: value}, names(), st.sampled_from([CANARY, [CANARY], {"a": CANARY}])),
    st.builds(lambda name: {"name": name, "value": CANARY}, names()),
    st.builds(lambda name: {"VALUE": CANARY, "Header": name}, names()),
    st.just({"type": "api_key", "key": CANARY}),
    st.builds(lambda name: ["run", f"--{name}", CANARY], names()),
    st.builds(lambda text: {text: 1}, st.sampled_from(SHAPED)),
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=8), inner, max_size=4),
    max_leaves=8,
)


def depth_and_values(value):
    if not isinstance(value, dict | list):
        assert not isinstance(value, str) or len(value) <= CHARACTERS
        return 0, 1
    assert len(value) <= ITEMS
    inner = [*map(depth_and_values, value.values() if isinstance(value, dict) else value)]
    return 1 + max((each[0] for each in inner), default=0), 1 + sum(each[1] for each in inner)


@given(leaves, st.lists(st.sampled_from(["list", "mapping"]), max_size=10), st.integers(0, 2), anything)
def test_no_secret_passes_wherever_it_lies(leaf, wrappings, encodings, other):
    for wrapping in wrappings:
        leaf = [other, leaf] if wrapping == "list" else {"other": other, "data": leaf}
    # A tool's arguments often come as JSON inside a string.
    for _ in range(encodings if isinstance(leaf, dict) and not wrappings else 0):
        leaf = json.dumps({"arguments": leaf})
    assert CANARY not in json.dumps(boundary.value(leaf))


@given(in_text | st.sampled_from([*SHAPED, KNOWN]), st.integers(1, 90))
def test_a_cut_leaves_no_part_of_a_secret(text, longest):
    shown = boundary.text(f"Before. {text}", longest)
    assert len(shown) <= longest
    assert CANARY[:3] not in shown and KNOWN[:4] not in shown


@given(anything, st.integers(0, 12), st.sampled_from([1, 7, 60]), st.sampled_from([1, 3, 20_000]))
def test_whatever_comes_is_bounded_json(value, levels, width, length):
    value = [value, "x" * length]
    for level in range(levels):
        value = [value] * width if level % 2 else dict.fromkeys(map(str, range(width)), value)
    shown = boundary.value(value, 30_000)
    depth, values = depth_and_values(shown)
    assert depth <= LEVELS and values <= VALUES
    assert json.loads(json.dumps(shown, allow_nan=False, ensure_ascii=False).encode()) == shown


def test_what_is_cut_says_so():
    assert boundary.value([*range(80)])[-2:] == [48, "… 31 more"]
    assert boundary.text("x" * 20_000).endswith("x…")


@pytest.mark.parametrize("text", [KNOWN, json.dumps(KNOWN), quote(KNOWN, safe="")])
def test_a_known_secret_is_hidden_however_it_is_spelt(text):
    assert re.fullmatch(r'Sent "?\[key]"?\.', boundary.text(f"Sent {text}."))


@pytest.mark.parametrize("mark", ["…", "..."])
def test_a_known_secret_that_another_has_cut_is_hidden(mark):
    assert boundary.text(f"Well{mark} use {KNOWN[:12]}{mark}") == f"Well{mark} use [redacted]{mark}"


def test_a_secret_is_hidden_from_when_it_is_known():
    learning = Boundary(secrets := [])
    assert learning.value(["plainword", 123456789]) == ["plainword", 123456789]
    secrets += ["plainword\n", "123456789"]
    assert learning.value(["plainword", 123456789]) == ["[key]", "[redacted]"]


@pytest.mark.parametrize(
    "value",
    [
        {"inputTokens": 1200, "max_tokens": 5, "tokenizer": "bpe", "hasToken": True, "token": None},
        {"key": "agent:main:0a1b2c3d4e5f6a7b8c9d", "sessionKey": "0a1b2c3d4e5f6a7b8c9d", "author": "Ada"},
        "SELECT secretary, count(*) AS tokens FROM staff WHERE key = 'north' GROUP BY 1",
        "It used tokens: 1,200. Bearer authentication failed at https://example.test:8443/a?page=2",
        "export API_KEY=$API_KEY",
        "if token:\n    run(bypass=3)  # see https://example.test:8443/@ada, and put <token> there",
        "agent:cookie:telegram:direct:7",
    ],
)
def test_what_is_no_secret_stays(value):
    assert boundary.value(value) == value


def test_our_own_types_keep_their_lists_and_lose_their_secrets():
    action = Action(label="Run", params={"id": "a", "Api-Key": CANARY})
    session = SessionNow(id="a", title=KNOWN, preview=(Line(role="user", text=SHAPED[0]),), actions=(action,))
    shown = boundary.shown(Side(origin="gateway", sessions=(session,) * 450, unavailable={"log": SHAPED[5]}))
    assert len(shown.sessions) == 450
    assert shown.sessions[-1].title == "[key]" and CANARY not in shown.model_dump_json()


def test_the_log_passes_it_too(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    logs.start_logging(tmp_path, [KNOWN])
    facts = {"facts": {"Client-Secret": CANARY}}
    logging.getLogger("a.library").error("Sent\x9b %s", KNOWN, exc_info=ValueError(SHAPED[5]), extra=facts)
    logging.getLogger().handlers[0].close()
    [line] = logs.newest_lines(tmp_path, 5)
    assert (line["message"], line["facts"]) == ("Sent\x9b [key]", {"Client-Secret": "[redacted]"})
    assert "\x9b" not in (tmp_path / "logs" / "server.jsonl").read_text()
    assert line["trace"] == "ValueError: postgresql://ada:[redacted]@db/sales"

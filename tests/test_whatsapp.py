import io
import logging
import time
import traceback
import zipfile

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from platforms.driving import Driver, Listed, parts
from platforms.hosting import Hosted
from platforms.whatsapp import TOKEN, VERIFY_TOKEN, WhatsAppPlatform, error, event, shown, signature

from tallyclaw.channels.adapters.whatsapp import WhatsApp
from tallyclaw.channels.adapters.whatsapp_markup import as_markup, most_length
from tallyclaw.channels.protocol import Attachment, Button, Place, RateLimited, Refused, Unreachable, Webhook
from tallyclaw.channels.text import Block, Span, code, length, plain, prose

DIRECT = Place(room="1001")
HELLO = (prose("Hello"),)


@pytest.fixture
def platform():
    with WhatsAppPlatform() as platform:
        platform.open_windows.add("1001")
        yield platform


@pytest.fixture
def bot(platform, monkeypatch):
    with Driver(WhatsApp, platform, monkeypatch) as bot:
        yield bot


@pytest.fixture
def hear(bot, platform):
    def hear(*bodies):
        inbox = Listed()
        for body in [*platform.unacknowledged, *bodies]:
            bot.answer_webhook(Webhook("POST", {}, {"x-hub-signature-256": signature(body)}, body), inbox)
        platform.unacknowledged.clear()
        return inbox

    return hear


class Recorder(Hosted):
    """Fails its first request."""

    def __init__(self):
        super().__init__()
        self.requests = []

    async def _answer(self, request):
        self.requests.append((request.headers.get("X-Hub-Signature-256"), await request.read()))
        return web.Response(status=200 if self.requests[1:] else 500)


def test_a_test_of_the_connection_gives_the_number(bot):
    account = bot.connect()
    assert (account.name, account.link) == ("+1 555-000-1111", "https://wa.me/15550001111?text={code}")


def test_a_wrong_token_or_id_is_named(platform, monkeypatch):
    for wrong, cause in [
        ({"WHATSAPP_ACCESS_TOKEN": "“EAA”"}, "token is wrong"),
        ({"TALLYCLAW_WHATSAPP__PHONE_ID": "1555"}, "not the number"),
    ]:
        with Driver(WhatsApp, platform, monkeypatch, **wrong) as bot, pytest.raises(Refused, match=cause):
            bot.connect()
    with pytest.raises(Refused, match="app secret"):
        Driver(WhatsApp, platform, monkeypatch, WHATSAPP_APP_SECRET=" ")


def test_only_what_meta_signed_is_taken(bot, platform, hear):
    query = {"hub.mode": "subscribe", "hub.verify_token": VERIFY_TOKEN, "hub.challenge": "1158"}
    inbox = Listed()
    assert bot.answer_webhook(Webhook("GET", query, {}, b""), inbox) == "1158"
    platform.say("1001", "Hi")
    body = platform.unacknowledged[0]
    for request in [
        Webhook("GET", query | {"hub.verify_token": "é"}, {}, b""),
        Webhook("GET", {}, {}, b""),
        Webhook("POST", query, {}, body),
        Webhook("POST", {}, {"x-hub-signature-256": "sha256=é"}, body),
        Webhook("POST", {}, {"x-hub-signature-256": signature(body)}, body + b" "),
        *(Webhook("POST", {}, {"x-hub-signature-256": signature(odd)}, odd) for odd in (b"\xff", b"[]", b"{}")),
    ]:
        with pytest.raises(Refused):
            bot.answer_webhook(request, inbox)
    assert (inbox, [each.text for each in hear()]) == ([], ["Hi"])


def test_an_event_is_posted_again_until_it_is_taken(platform):
    with Recorder() as webhook:
        platform.say("1001", "Hi")
        (body,) = platform.unacknowledged
        platform.webhook_url = webhook.url
        while platform.unacknowledged:
            time.sleep(0.005)
    assert webhook.requests == [(signature(body), body)] * 2


def test_files_and_photos_come_in(bot, platform, hear, tmp_path):
    platform.say("1001", "Sum it", file=("销售.csv", b"a\n1\n"), twice=True)
    platform.deliver("1001", "image", {"id": "5", "mime_type": "image/jpeg"})
    first, again, photo = hear()
    assert first == again
    assert (first.sender, first.sender_name, first.text, first.place) == ("1001", "User 1001", "Sum it", DIRECT)
    assert [each.attachments[0].name for each in (first, photo)] == ["销售.csv", "photo.jpg"]
    bot.download(first.attachments[0], tmp_path / "got")
    assert (tmp_path / "got").read_bytes() == b"a\n1\n"
    with pytest.raises(Refused, match="no longer has"):
        bot.download(photo.attachments[0], tmp_path / "got")


def test_a_file_is_fetched_from_no_other_server(bot, platform, tmp_path):
    with Recorder() as other:
        platform.media_url = other.url
        with pytest.raises(Refused, match="not WhatsApp's"):
            bot.download(Attachment(name="a.csv", handle=platform.stored(b"a")), tmp_path / "got")
    assert not other.requests


def test_reactions_edits_groups_and_other_numbers_are_passed_over(platform, hear):
    elsewhere = event("7", messages=[{"id": "1", "from": "1001", "type": "text", "text": {"body": "Hi"}}])
    for kind, content in [("reaction", {"emoji": "👍"}), ("edit", {}), ("audio", {"id": "1"}), ("contacts", [{}])]:
        platform.deliver("1001", kind, content)
    platform.say("1001", "In a group", group="500")
    heard = hear(elsewhere, event(statuses=[{"id": "wamid.1", "status": "read", "recipient_id": "1001"}]))
    assert [(each.text, each.attachments) for each in heard] == [("", ())] * 2


def test_someone_who_hides_their_number_is_asked_and_answers(bot, platform, hear):
    platform.say("US.77", "Hi")
    (said,) = hear()
    bot.send(said.place, HELLO, [Button(label="Yes", value="y" * 64), Button(label="No", value="n")], "key")
    assert [(each.text, each.buttons) for each in platform.seen_by("US.77")] == [("Hello", ["Yes", "No"])]
    platform.press("US.77", "Yes")
    (press,) = hear()
    assert (press.sender, press.sender_name, press.text, press.place) == ("US.77", "User US.77", "y" * 64, said.place)


def test_styles_are_kept_where_whatsapp_would_show_them():
    spans = [("Total ", "bold"), ("net_rev_2025", "code"), (", un", ""), ("even", "italic"), (" a\nb", "strike")]
    block = Block(spans=tuple(Span(text=text, styles=style.split()) for text, style in spans))
    assert as_markup((block, code("a  *b*"))) == "*Total* `net_rev_2025`, uneven ~a~\n~b~\n\n```a  *b*```"
    assert as_markup((prose("net_rev_2025"),)) == "net_rev_2025"
    assert shown("2*3* _a_\n> 5") == "23 a\n• 5"


@given(parts, st.integers(0, 20))
def test_any_part_is_shown_as_written_and_size_bounds_it(part, cut):
    assert shown(as_markup(part)) == plain(part)
    *spans, last = part[-1].spans
    shorter = part[-1].model_copy(update={"spans": (*spans, last.model_copy(update={"text": last.text[:cut]}))})
    assert max(length(as_markup(part)), most_length((*part[:-1], shorter))) <= most_length(part)


def test_a_part_that_fits_is_taken(bot, platform):
    full = (prose("😀" * 2045 + "*aaa"),)
    assert bot.adapter.size(full) == bot.adapter.limits.text
    bot.send(DIRECT, full, [], "key")
    assert [each.text for each in platform.seen_by("1001")] == [plain(full)]
    with pytest.raises(Refused, match="4096"):
        bot.send(DIRECT, (prose("a" * 4097),), [], "key")


def test_text_files_arrive_under_their_names_and_a_zip_is_refused(bot, platform, write):
    files = {"a.csv": "é,中\n".encode(), "a.html": b"<p>", "报告.PDF": b"%PDF\0", "a.xlsx": b"PK\0", "a.svg": b"<svg/>"}
    for name, content in (files | {"chart.png": b"\x89PNG\0"}).items():
        bot.send_file(DIRECT, write(name, content), "key", as_picture=name.endswith("g"))
    *documents, chart = platform.seen_by("1001")
    assert (dict(each.file for each in documents), chart.is_picture) == (files, True)
    zipfile.ZipFile(archive := io.BytesIO(), "w").close()
    with pytest.raises(Refused, match=r"cannot carry forms\.zip"):
        bot.send_file(DIRECT, write("forms.zip", archive.getvalue()), "key", as_picture=False)
    assert not platform.violations


def test_a_closed_window_is_refused_whether_meta_says_so_at_once_or_later(bot, platform, hear, caplog):
    with pytest.raises(Refused, match="24 hours"):
        bot.send(Place(room="1002"), HELLO, [], "key")
    sent = bot.send(DIRECT, HELLO, [], "key")
    failed = event(statuses=[{"id": sent, "status": "failed", "recipient_id": "1001", "errors": [{"code": 131047}]}])
    hear(failed)
    assert "24 hours" in caplog.text
    with pytest.raises(Refused, match="24 hours"):
        bot.send(DIRECT, HELLO, [], "key")
    platform.say("1001", "Back")
    hear(failed)
    bot.send(DIRECT, HELLO, [], "key")
    assert len(platform.seen_by("1001")) == 2


def test_a_rate_limit_is_waited_out_by_its_kind(bot, platform):
    for seconds in (1, 6, 300):
        platform.limit_rate(1, seconds)
        with pytest.raises(RateLimited) as limited:
            bot.send(Place(room=str(seconds)), HELLO, [], "key")
        assert limited.value.seconds == seconds


def test_each_failure_names_its_cause_and_never_the_token(bot, platform, caplog):
    caplog.set_level(logging.DEBUG)
    for platform.failure, kind, cause in [
        (error(200, "Permissions error", 403), Refused, "whatsapp_business_messaging"),
        (error(131030, "Recipient not in allowed list"), Refused, "test number"),
        (error(131016, "Service unavailable"), Unreachable, "out of service"),
        (error(999, "New", 503), Unreachable, "out of service"),
        (error(368, f"Blocked {TOKEN}"), Refused, "Blocked"),
        (error(0, "No message id", 200), Unreachable, "api_url"),
    ]:
        with pytest.raises(kind, match=cause) as raised:
            bot.send(DIRECT, HELLO, [], "key")
        assert TOKEN not in "".join(traceback.format_exception(raised.value)) + caplog.text

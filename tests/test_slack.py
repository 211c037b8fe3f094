import logging
import traceback

import pytest
from aiohttp import web
from hypothesis import given
from platforms.driving import Driver, Listed, parts
from platforms.slack import BOT, SlackPlatform, shown
from platforms.sockets import Full, hear

from tallyclaw.channels.adapters.slack import Slack
from tallyclaw.channels.adapters.slack_markup import as_blocks, as_notification, as_typed
from tallyclaw.channels.protocol import Attachment, Button, Place, RateLimited, Refused, Unreachable
from tallyclaw.channels.splitting import split
from tallyclaw.channels.text import Block, Span, code, plain, prose

DIRECT = Place(room="D1001")
HELLO = (prose("Hello"),)


@pytest.fixture
def platform():
    with SlackPlatform() as platform:
        yield platform


@pytest.fixture
def bot(platform, monkeypatch):
    with Driver(Slack, platform, monkeypatch) as bot:
        bot.account = bot.connect()
        yield bot


@pytest.fixture
def heard(bot, platform):
    """Each message once, as the real inbox keeps them, when all has been acknowledged."""
    return lambda: [*{each.id: each for each in hear(bot, Listed(), lambda: not platform.unacknowledged)}.values()]


def test_a_test_of_the_connection_names_the_bot_and_takes_no_message(bot, platform):
    platform.say("1001", "Hi")
    account = bot.connect()
    assert (account.name, account.link) == ("tallyclaw", "https://slack.com/app_redirect?app=A1&team=T1")
    assert len(platform.unacknowledged) == 1


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
@pytest.mark.parametrize("wrong", ["wrong-secret", "wrong-secret\nand more"])
def test_a_wrong_token_is_refused_and_never_shown(platform, monkeypatch, caplog, name, wrong):
    caplog.set_level(logging.DEBUG)
    with Driver(Slack, platform, monkeypatch, **{name: wrong}) as bot, pytest.raises(Refused) as caught:
        bot.connect()
    assert name in str(caught.value) or "holds a space" in str(caught.value)
    assert "wrong-secret" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_file_is_acknowledged_only_after_it_is_stored(bot, platform, heard, tmp_path):
    platform.say("1001", "a<b & c, https://a.example/?x=1&y=2", file=("café.csv", b"a\n1\n"), twice=True)
    with pytest.raises(OSError, match="disk is full"):
        hear(bot, Full(), lambda: False)
    assert len(platform.unacknowledged) == 2

    [message] = heard()
    assert (message.sender, message.sender_name, message.place) == ("1001", "User 1001", DIRECT)
    assert message.text == "a<b & c, https://a.example/?x=1&y=2"
    assert [(each.name, each.size) for each in message.attachments] == [("café.csv", 4)]
    bot.download(message.attachments[0], tmp_path / "got")
    assert (tmp_path / "got").read_bytes() == b"a\n1\n"


def test_in_a_channel_a_mention_opens_a_thread_and_the_rest_is_ignored(bot, platform, heard, write):
    platform.say("1001", "Lunch?", group="500", mention=False)
    platform.say("1001", "Total?", group="500")
    for fields in ({"bot_id": "B2"}, {"edited": {}}, {"subtype": "channel_join", "text": ""}, {"user": BOT}):
        platform._run(platform._deliver("events_api", {"event": platform.said[1] | {"ts": "9.9"} | fields}))
    [message] = heard()
    assert (message.text, message.room_name) == ("Total?", "group-500")
    assert message.place == Place(room="500", thread=platform.said[1]["ts"], is_group=True)

    bot.send(message.place, HELLO, [Button(label="Yes", value="y"), Button(label="No", value="n")], "key")
    bot.send_file(message.place, write("chart.png", b"picture"), "key", as_picture=True)
    text, picture = platform.seen_by("500")
    assert (text.buttons, picture.file, picture.is_picture) == (["Yes", "No"], ("chart.png", b"picture"), True)
    assert text.thread == picture.thread == message.place.thread

    platform.press("1001", "No")
    assert [(each.text, each.sender, each.place) for each in heard()] == [("n", "1001", message.place)]
    assert not platform.violations


def test_the_file_that_began_a_thread_comes_along_until_the_bot_has_answered(bot, platform, heard):
    platform.say("1002", "Figures", file=("sales.csv", b"a"), group="500", mention=False)
    platform.say("1001", "Sum it", group="500", thread_ts=platform.said[0]["ts"])
    [first] = heard()
    bot.send(first.place, HELLO, [], "key")
    platform.say("1001", "By month", group="500", thread_ts=platform.said[0]["ts"])
    [second] = heard()
    assert ([each.name for each in first.attachments], second.attachments) == (["sales.csv"], ())
    assert first.place == second.place


def test_a_voice_note_is_empty_and_a_name_that_cannot_be_found_is_left_out(platform, heard):
    platform.scopes.remove("users:read")
    platform.say("1001", files=[{"id": "F0", "name": "audio.m4a", "subtype": "slack_audio"}])
    assert [(each.text, each.attachments, each.sender_name) for each in heard()] == [("", (), "")]


def test_a_socket_that_slack_renews_loses_nothing(bot, platform):
    def renew():
        platform.disconnect("refresh_requested")
        platform.say("1001", "two")

    platform.say("1001", "one")
    hear(bot, inbox := Listed(), lambda: inbox[-1].text == "two", (lambda: inbox, renew))
    assert {each.text for each in inbox} == {"one", "two"}


@pytest.mark.parametrize(
    ("end", "failure", "words"),
    [
        (SlackPlatform.hang_up, Unreachable, "was lost"),
        (lambda platform: platform.disconnect("link_disabled"), Refused, "Socket Mode is off"),
    ],
)
def test_a_socket_that_ends_is_reported(bot, platform, end, failure, words):
    platform.say("1001", "one")
    with pytest.raises(failure, match=words):
        hear(bot, Listed(), lambda: False, (lambda: not platform.unacknowledged, lambda: end(platform)))


def test_downloads_go_only_to_slack(bot, platform, tmp_path):
    platform.say("1001", file=("a.csv", b"a"))
    [about] = platform.said[0]["files"]
    attachment, own = Attachment(name="a.csv", handle=about["id"]), about["url_private_download"]
    with SlackPlatform() as other:
        for url in (f"{other.url}/files/F1", f"{own}?to={other.url}/files/F1", None, f"{own}-behind-a-sign-in"):
            about["url_private_download"] = url
            with pytest.raises(Refused, match=r"not kept in Slack|does not let the app read"):
                bot.download(attachment, tmp_path / "got")
        assert not other.downloads
    assert not (tmp_path / "got").exists()


def test_an_edit_changes_the_one_message(bot, platform):
    sent = bot.send(DIRECT, HELLO, [], "key")
    for _ in range(2):
        bot.edit(DIRECT, sent, (prose("<!channel> <@U1>"),))
    assert [(each.text, each.edits) for each in platform.seen_by("1001")] == [("<!channel> <@U1>", 2)]
    assert not platform.violations


def test_failures_name_their_cause_and_nothing_is_tried_again(bot, platform):
    platform.failures += [web.Response(status=503, text="Down"), web.json_response({"error": "not_in_channel"})]
    with pytest.raises(Unreachable, match="503"):
        bot.send(DIRECT, HELLO, [], "key")
    with pytest.raises(Refused, match="/invite"):
        bot.send(DIRECT, HELLO, [], "key")
    platform.scopes.remove("chat:write")
    with pytest.raises(Refused, match="chat:write"):
        bot.send(DIRECT, HELLO, [], "key")
    platform.limit_rate(1, 7)
    with pytest.raises(RateLimited) as caught:
        bot.send(DIRECT, HELLO, [], "key")
    assert (caught.value.seconds, platform.posted, platform.violations) == (7, [], [])


@pytest.mark.parametrize(
    "block",
    [
        prose("a<b & c " * 700),
        code("中😀" * 1500),
        Block(spans=tuple(Span(text="x", styles=("bold", "code")[: at % 3]) for at in range(400))),
    ],
)
def test_what_fits_the_limits_is_taken(bot, platform, block):
    limits = Slack.limits
    buttons = [Button(label=f"{at}".ljust(limits.button_label, "中"), value="v" * 64) for at in range(limits.buttons)]
    for limit, choices in ((limits.text, []), (limits.text_with_buttons, buttons)):
        part = split([block], bot.adapter.size, limit)[0]
        bot.send(DIRECT, part, choices, "key")
        assert platform.seen_by("1001")[-1].text == plain(part)
    assert not platform.violations


@given(parts)
def test_slack_shows_the_text_as_it_is(part):
    assert shown(as_blocks(part))[0] == plain(part)
    assert "<" not in as_notification(part)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("sum <http://orders.total|orders.total> &gt; 5 &amp;amp;", "sum orders.total > 5 &amp;"),
        ("<mailto:a@b.example|a@b.example> in <#C1|sales> <!here> <@U2>", "a@b.example in #sales @here @U2"),
        ("<https://a.example/x.csv|this file>", "this file (https://a.example/x.csv)"),
    ],
)
def test_a_message_reads_as_it_was_typed(sent, typed):
    assert as_typed(sent) == typed

import asyncio
import io
import logging
import traceback

import pytest
from hypothesis import given
from PIL import Image
from platforms.driving import Driver, Listed, parts
from platforms.telegram import BOT, TOKEN, TelegramPlatform, error, parsed

from tallyclaw.channels.adapters import telegram
from tallyclaw.channels.protocol import Attachment, Button, Place, RateLimited, Refused, Unreachable
from tallyclaw.channels.text import Block, Span, code, plain, prose

DIRECT, GROUP = Place(room="1001"), Place(room="-500", is_group=True)
HELLO = (prose("Hello"),)


@pytest.fixture
def platform():
    with TelegramPlatform() as platform:
        platform.message("1001"), platform.message("1001", "500")
        yield platform


@pytest.fixture
def bot(platform, monkeypatch):
    monkeypatch.setattr(telegram, "ALBUM_SECONDS", 0.01)
    with Driver(telegram.Telegram, platform, monkeypatch) as bot:
        yield bot


@pytest.fixture
def hear(bot, platform):
    """What is accepted until all has been acknowledged."""

    def hear(inbox=None, until=lambda: not platform.unacknowledged):
        async def listen():
            listening = asyncio.create_task(bot.adapter.listen(inbox))
            while not until() and not listening.done():
                await asyncio.sleep(0.005)
            if not listening.cancel():
                listening.result()
            await asyncio.wait([listening])

        inbox = Listed() if inbox is None else inbox
        bot.connect()
        bot.run(listen())
        return inbox

    return hear


def picture(width, height):
    Image.new("1", (width, height)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_a_test_of_the_connection_names_the_bot_and_takes_no_message(bot, platform):
    platform.say("1001", "Hi")
    account = bot.connect()
    assert (account.name, account.link) == ("@tally_bot", "https://t.me/tally_bot?start={code}")
    assert [method for method, _ in platform.calls] == ["getMe"]


def test_a_file_comes_in_once_and_only_after_it_is_stored_is_it_acknowledged(bot, platform, hear, tmp_path):
    class Full(Listed):
        def accept(self, message):
            raise OSError("The disk is full")

    platform.say("1001", "Sum it", file=("销售 2025.csv", b"a\n1\n"), twice=True)
    with pytest.raises(OSError, match="full"):
        hear(Full())
    assert len(platform.unacknowledged) == 1
    first, again = hear()
    assert first == again
    assert (first.sender, first.sender_name, first.text, first.place) == ("1001", "User 1001", "Sum it", DIRECT)
    bot.download(first.attachments[0], tmp_path / "got")
    assert (first.attachments[0].name, (tmp_path / "got").read_bytes()) == ("销售 2025.csv", b"a\n1\n")


def test_a_group_is_heard_only_when_it_addresses_the_bot(platform, hear):
    for text in ["lunch?", "@tally_bot2 hi", "me@tally_bot", "/new", "/new@other_bot"]:
        platform.say("1001", text, group="500", mention=False)
    for text in ["@Tally_Bot, sum it", "so @tally_bot what now", "/start@tally_bot abc", "请@tally_bot求和"]:
        platform.say("1001", text, group="500", mention=False)
    file = platform.stored("a.csv", b"a")
    own = platform.message("1002", "500", document=file)
    for text, quoted in [("and by month?", own | {"from": BOT}), ("@tally_bot this", own), ("nice", own)]:
        platform.deliver({"message": platform.message("1001", "500", text=text, reply_to_message=quoted)})
    heard = hear()
    assert [each.text for each in heard] == ["sum it", "so what now", "/start abc", "请求和", "and by month?", "this"]
    assert [len(each.attachments) for each in heard[-2:]] == [0, 1]
    assert {(each.place.is_group, each.room_name) for each in heard} == {(True, "Group 500")}


def test_bots_edits_and_notes_are_passed_over_and_a_sticker_is_empty(platform, hear):
    platform.deliver({"message": platform.message("1001", text="beep") | {"from": BOT}})
    platform.deliver({"edited_message": platform.message("1001", text="fixed")})
    platform.deliver({"message": platform.message("1001", pinned_message={})})
    platform.deliver({"kind_of_the_future": {}})
    platform.say("1001")
    assert [(each.text, each.attachments) for each in hear()] == [("", ())]


def test_files_sent_together_are_one_message_even_if_they_trickle_in(platform, hear):
    sizes = [{"file_id": "large", "width": 1280}, {"file_id": "small", "width": 90}]
    rest = [platform.message("1001", "500", media_group_id="9", document=platform.stored("a.csv", b"a"))]
    first = platform.message("1001", "500", media_group_id="9", photo=sizes, caption="@tally_bot compare")
    platform.deliver({"message": first})

    def has_all_gone():
        if rest and any(method == "getUpdates" for method, _ in platform.calls):
            platform.deliver({"message": rest.pop()})
        return not platform.unacknowledged

    (heard,) = hear(until=has_all_gone)
    assert (heard.text, [each.name for each in heard.attachments]) == ("compare", ["photo.jpg", "a.csv"])
    assert heard.attachments[0].handle == "large"


def test_an_answer_and_its_buttons_keep_to_a_topic(bot, platform, hear):
    for is_topic in (True, False):
        said = platform.message("1001", "500", text="@tally_bot go", message_thread_id=77, is_topic_message=is_topic)
        platform.deliver({"message": said})
    in_topic, in_replies = hear()
    assert (in_topic.place.thread, in_replies.place.thread) == ("77", "")
    bot.send(in_topic.place, HELLO, [Button(label="Yes", value="y" * 64), Button(label="No", value="n")], "key")
    assert [(each.thread, each.buttons) for each in platform.seen_by("500")] == [("77", ["Yes", "No"])]
    platform.failures["answerCallbackQuery"] = error(404, "Not Found")
    platform.press("1001", "Yes")
    (press,) = hear()
    assert (press.sender, press.text, press.place.room, press.place.thread) == ("1001", "y" * 64, "-500", "77")
    assert not platform.violations


def test_a_server_that_holds_no_poll_open_is_not_asked_again_at_once(platform, hear, monkeypatch):
    monkeypatch.setattr(telegram, "IDLE_SECONDS", 3600)
    platform.holds_polls = False
    turns = iter(range(20))
    hear(until=lambda: len(platform.calls) > 1 and next(turns, None) is None)
    assert [method for method, _ in platform.calls] == ["getMe", "getUpdates"]


def test_text_stays_text_and_an_edit_may_change_nothing(bot, platform):
    part = (prose("a<b & net_rev_2025 2*3*4 @everyone 😀", "bold"), code("```\n</pre> @someone"))
    sent = bot.send(GROUP, HELLO, [], "key")
    bot.edit(GROUP, sent, part)
    bot.edit(GROUP, sent, part)
    assert [(each.text, each.edits) for each in platform.seen_by("500")] == [(plain(part), 1)]
    assert not platform.violations


@given(parts)
def test_any_part_is_shown_as_written_and_notifies_nobody(part):
    shown, notified = parsed(telegram._html(part, is_group=True))
    assert (shown.replace("\u2060", ""), notified) == (plain(part), [])


def test_size_counts_as_telegram_does(bot, platform):
    full = (prose("😀" * 2048),)
    assert bot.adapter.size(full) == bot.adapter.limits.text
    bot.send(DIRECT, full, [], "key")
    with pytest.raises(Refused, match="too long"):
        bot.send(DIRECT, (prose("😀" * 2049),), [], "key")
    assert bot.adapter.size((Block(spans=(Span(text="1", styles=("bold",)),) * 101),)) > bot.adapter.limits.text


def test_a_picture_that_is_no_photo_goes_as_a_file(bot, platform, write):
    files = {"chart.png": picture(800, 600), "strip.png": picture(3000, 40), "résumé 报告.pdf": b"%PDF"}
    for name, content in files.items():
        bot.send_file(DIRECT, write(name, content), "key", as_picture=name.endswith("png"))
    assert dict(each.file for each in platform.seen_by("1001")) == files
    assert [each.is_picture for each in platform.seen_by("1001")] == [True, False, False]


def test_a_file_that_cannot_be_fetched_says_why(bot, platform, tmp_path):
    large = platform.stored("large.csv", bytes(20 * 1024**2 + 1))["file_id"]
    for handle, cause in [(large, "20 MB"), ("gone", "no longer has")]:
        with pytest.raises(Refused, match=cause):
            bot.download(Attachment(name="a.csv", handle=handle), tmp_path / "got")
    assert not (tmp_path / "got").exists()


def test_a_rate_limit_says_how_long(bot, platform):
    platform.limit_rate(1, 30)
    with pytest.raises(RateLimited) as limited:
        bot.send(DIRECT, HELLO, [], "key")
    assert (limited.value.seconds, platform.violations) == (30, [])
    with pytest.raises(RateLimited):
        bot.send(DIRECT, HELLO, [], "key")
    assert "before a 429" in platform.violations[0]


def test_each_failure_names_its_cause_and_never_the_token(platform, hear, caplog):
    caplog.set_level(logging.DEBUG)
    for failure, kind, cause in [
        (error(401, "Unauthorized"), Refused, "@BotFather"),
        (error(409, "Conflict: terminated by other getUpdates request"), Unreachable, "Another program"),
        (error(409, "Conflict: can't use getUpdates method while webhook is active"), Refused, "webhook"),
        (error(403, "Forbidden: bot was blocked by the user"), Refused, "blocked"),
        (error(400, "Bad Request: upgraded", migrate_to_chat_id=-1005), Refused, "supergroup"),
        (error(413, "Request Entity Too Large"), Refused, "Too Large"),
        (error(502, f"No route to /bot{TOKEN}/getUpdates"), Unreachable, "cannot be reached"),
        (error(200, "No result"), Unreachable, "api_url"),
    ]:
        platform.failures["getUpdates"] = failure
        with pytest.raises(kind, match=cause) as raised:
            hear(until=lambda: False)
        assert TOKEN not in "".join(traceback.format_exception(raised.value)) + caplog.text

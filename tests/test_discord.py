import logging
import traceback

import pytest
from aiohttp import web
from hypothesis import example, given, settings
from hypothesis import strategies as st
from platforms.discord import BOT, DiscordPlatform, person, reply, runs, shown
from platforms.driving import Driver, Listed, parts
from platforms.sockets import Full, hear

from tallyclaw.channels.adapters.discord import Discord
from tallyclaw.channels.adapters.discord_markup import GAP, as_markdown
from tallyclaw.channels.protocol import Attachment, Button, Place, RateLimited, Refused, Unreachable
from tallyclaw.channels.splitting import split
from tallyclaw.channels.text import Block, Span, code, length, plain, prose

DIRECT = Place(room=DiscordPlatform().direct_room("1001"))
HELLO = (prose("Hello"),)

_PIECES = [*"\\*_~`|>#-.: \na", "1. ", "<@1>", "<t:1>", ":smile:", "[a](b)", "https://", "https://a.example/_b"]
_texts = st.lists(st.sampled_from(_PIECES), max_size=6).map("".join)
_styles = st.lists(st.sampled_from(["bold", "italic", "strike", "code"]), unique=True)
_spans = st.lists(st.builds(Span, text=_texts, styles=_styles), max_size=4)
full_of_markdown = st.lists(st.builds(Block, spans=_spans, is_code=st.booleans()), min_size=1, max_size=2)


@pytest.fixture
def platform():
    with DiscordPlatform() as platform:
        yield platform


@pytest.fixture
def bot(platform, monkeypatch):
    with Driver(Discord, platform, monkeypatch) as bot:
        bot.account = bot.connect()
        yield bot


@pytest.fixture
def inbox():
    return Listed()


@pytest.fixture
def heard(bot, platform, inbox):
    """What is accepted of all that was said since the last call."""

    def heard():
        inbox.clear()
        platform.say("9", "The end")
        return hear(bot, inbox, lambda: inbox and inbox[-1].sender == "9")[:-1]

    return heard


def test_a_test_of_the_connection_names_the_bot_and_starts_no_session(bot, platform):
    assert (bot.account.name, bot.account.link) == ("tallyclaw", f"https://discord.com/users/{BOT}")
    assert platform.sessions == 0


@pytest.mark.parametrize("wrong", ["wrong-secret", "wrong-secret\nand more"])
def test_a_wrong_token_is_named_and_never_shown(platform, monkeypatch, caplog, wrong):
    caplog.set_level(logging.DEBUG)
    with (
        Driver(Discord, platform, monkeypatch, DISCORD_BOT_TOKEN=wrong) as bot,
        pytest.raises(Refused, match="DISCORD_BOT_TOKEN") as caught,
    ):
        bot.connect()
    assert "wrong-secret" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_file_comes_in_with_one_id_however_often_it_is_delivered(bot, platform, heard, tmp_path):
    platform.say("1001", "Sum it", file=("sales.csv", b"a\n1\n"), twice=True)
    message, again = heard()
    assert message == again
    assert (message.sender, message.sender_name, message.place, message.text) == ("1001", "User 1001", DIRECT, "Sum it")
    assert [(each.name, each.size) for each in message.attachments] == [("sales.csv", 4)]
    bot.download(message.attachments[0], tmp_path / "got")
    assert (tmp_path / "got").read_bytes() == b"a\n1\n"
    assert not platform.violations


def test_what_was_not_stored_or_came_during_a_restart_is_replayed(bot, platform, monkeypatch, inbox):
    platform.say("1001", "one")
    with pytest.raises(OSError, match="disk is full"):
        hear(bot, full := Full(), lambda: False)
    bot.close()
    platform.say("1001", "two", group="500")
    inbox.cursor = full.cursor
    with Driver(Discord, platform, monkeypatch) as restarted:
        restarted.connect()
        hear(restarted, inbox, lambda: len(inbox) == 2)
    assert [(each.text, each.place.is_group) for each in inbox] == [("one", False), ("two", True)]
    assert platform.sessions == 1


@pytest.mark.parametrize("end", [DiscordPlatform.ask_to_reconnect, DiscordPlatform.hang_up])
def test_a_connection_that_ends_is_resumed(bot, platform, inbox, end):
    platform.say("1001", "one")
    hear(bot, inbox, lambda: len(inbox) == 2, (lambda: inbox, lambda: (end(platform), platform.say("1001", "two"))))
    assert ([each.text for each in inbox], platform.sessions) == (["one", "two"], 1)


def test_a_session_that_has_run_out_is_replaced(platform, heard):
    heard()
    platform.forget_session()
    platform.say("1001", "Hi")
    assert ([each.text for each in heard()], platform.sessions) == (["Hi"], 2)


def test_an_event_that_the_sdk_cannot_parse_is_not_replayed(bot, platform, inbox):
    platform.say("1001", "Odd", attachments=[{}])
    with pytest.raises(KeyError):
        hear(bot, inbox, lambda: False)
    platform.say("1001", "Hi")
    assert ([each.text for each in hear(bot, inbox, lambda: inbox)], platform.sessions) == (["Hi"], 1)


def test_a_token_that_is_reset_ends_the_listening(bot, platform, inbox):
    platform.say("1001", "one")
    with pytest.raises(Refused, match="DISCORD_BOT_TOKEN"):
        hear(bot, inbox, lambda: False, (lambda: inbox, lambda: platform.hang_up(4004)))


def test_in_a_server_only_mentions_replies_and_presses_count(bot, platform, heard, write):
    platform.say("1001", "Lunch?", group="500", mention=False)
    platform.say("1002", "Beep", group="500", author=person("1002") | {"bot": True})
    platform.say("1001", "Total?", group="500")
    [message] = heard()
    assert (message.text, message.place) == ("Total?", Place(room="500", is_group=True, reply_to=message.id))
    assert message.room_name == "group-500"

    sent = bot.send(message.place, HELLO, [Button(label="Yes", value="y"), Button(label="No", value="n")], "one")
    bot.send_file(message.place, write("图 1.png", b"picture"), "two", as_picture=True)
    text, picture = platform.seen_by("500")
    assert (text.buttons, picture.file, picture.is_picture) == (["Yes", "No"], ("图 1.png", b"picture"), True)

    platform.press("1001", "No")
    platform.say("1001", "Why?", group="500", mention=False, reply_to=sent, mentions=[person(BOT)])
    press, answer = heard()
    assert (press.text, press.sender, press.place, answer.text) == ("n", "1001", message.place, "Why?")
    assert not platform.unanswered and not platform.violations


def test_a_press_is_acknowledged_only_after_it_is_stored(bot, platform, heard, inbox):
    heard()
    bot.send(DIRECT, HELLO, [Button(label="Yes", value="y")], "key")
    platform.press("1001", "Yes")
    (full := Full()).cursor = inbox.cursor
    with pytest.raises(OSError, match="disk is full"):
        hear(bot, full, lambda: False)
    assert platform.unanswered
    assert [(each.text, each.place) for each in heard()] == [("y", DIRECT)]
    assert not platform.unanswered


@pytest.mark.parametrize(("is_allowed", "names"), [(True, ["sales.csv"]), (False, [])])
def test_a_reply_brings_another_persons_file_if_discord_shows_it(platform, heard, is_allowed, names):
    platform.allows_message_content = is_allowed
    platform.say("1002", file=("sales.csv", b"a"), group="500", mention=False)
    platform.say("1001", "Sum it", group="500", reply_to=platform.said[0]["id"])
    assert [[file.name for file in each.attachments] for each in heard()] == [names]


def test_a_voice_note_is_no_file_and_a_file_keeps_its_own_name(platform, heard):
    file = {"id": "1", "size": 1, "url": platform.url, "proxy_url": platform.url}
    platform.say("1001", attachments=[file | {"filename": "voice-message.ogg", "duration_secs": 2, "waveform": "AA=="}])
    platform.say("1001", attachments=[file | {"filename": "2025.csv", "title": "销售 2025"}])
    assert [[file.name for file in each.attachments] for each in heard()] == [[], ["销售 2025.csv"]]


def test_downloads_go_only_to_discord(bot, platform, tmp_path):
    with DiscordPlatform() as other:
        other.files["1"] = b"a"
        for url, words in ((other.url, "not kept in Discord"), (platform.url, "Send it again")):
            with pytest.raises(Refused, match=words):
                bot.download(Attachment(name="a.csv", handle=f"{url}/attachments/1"), tmp_path / "got")
    assert not (tmp_path / "got").exists()


def test_a_repeat_is_dropped_and_an_edit_changes_the_one_message(bot, platform):
    [sent] = {bot.send(DIRECT, HELLO, [], "a key that is longer than a nonce may be") for _ in range(2)}
    for _ in range(2):
        bot.edit(DIRECT, sent, (prose("@everyone <@1>"),))
    assert [(each.text, each.edits) for each in platform.seen_by("1001")] == [("@everyone <@1>", 2)]
    assert not platform.violations


def test_failures_name_their_cause_and_nothing_is_tried_again(bot, platform):
    platform.failures += [web.Response(status=502), reply({"code": 50007}, 403)]
    with pytest.raises(Unreachable, match="502"):
        bot.send(DIRECT, HELLO, [], "key")
    with pytest.raises(Refused, match="blocked it"):
        bot.send(DIRECT, HELLO, [], "key")
    platform.limit_rate(1, 1.5)
    with pytest.raises(RateLimited) as caught:
        bot.send(DIRECT, HELLO, [], "key")
    assert (caught.value.seconds, platform.posted, platform.violations) == (1.5, [], [])


@pytest.mark.parametrize("block", [prose("net_rev_2025 2*3*4 " * 150), code("```😀" * 600)])
def test_what_fits_the_limits_is_taken(bot, platform, block):
    limits = Discord.limits
    buttons = [Button(label=f"{at}".ljust(limits.button_label, "x"), value=f"{at:064}") for at in range(limits.buttons)]
    part = split([block], bot.adapter.size, limits.text)[0]
    bot.send(DIRECT, part, buttons, "key")
    assert ([each.text for each in platform.seen_by("1001")], platform.violations) == ([plain(part)], [])


@settings(max_examples=40)
@example([Block(spans=(Span(text="a"), Span(text="1. b", styles=("bold",)), Span(text="c~", styles=("strike",))))])
@given(parts | full_of_markdown)
def test_discord_shows_the_text_as_it_is_and_in_its_styles(part):
    assert shown(as_markdown(part)) == plain(part)
    wanted = [
        {"code"} if block.is_code or "code" in span.styles else set(span.styles)
        for block in part
        for span in block.spans
        for letter in span.text
        if not letter.isspace()
    ]
    letters = [(letter, styles) for text, styles in runs(as_markdown(part)) for letter in text]
    assert [styles for letter, styles in letters if not letter.isspace() and letter != GAP] == wanted


@settings(max_examples=25)
@example("a~ b", ["strike"], False)
@given(_texts, _styles, st.booleans())
def test_the_size_grows_with_the_text(text, styles, is_code):
    blocks = [Block(spans=(Span(text=text[: end + 1], styles=styles),), is_code=is_code) for end in range(len(text))]
    sizes = [length(as_markdown((block,))) for block in blocks]
    assert sizes == sorted(sizes)

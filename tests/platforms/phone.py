"""A server in this process, connected to the loopback Telegram."""

from contextlib import contextmanager
from dataclasses import replace

from platforms.telegram import TelegramPlatform
from served import until

from tallyclaw.channels.adapters.telegram import Telegram

OWNER, GUEST, STRANGER, GROUP = "1001", "2002", "3003", "500"


class Phone:
    """The platform and the server, with the waits between messages taken out."""

    def __init__(self, platform, api):
        self.platform, self.api = platform, api
        self.say, self.press = platform.say, platform.press

    def texts(self, who):
        return [each.text for each in self.platform.seen_by(who) if not each.file]

    def hears(self, who, words, times=1):
        def heard():
            found = [each for each in self.platform.seen_by(who) if words in each.text]
            return len(found) >= times and found[-1]

        try:
            return until(heard, 30)
        except AssertionError:
            raise AssertionError(f"{who} never heard {words!r}, only {self.texts(who)}") from None

    def files(self, who, count):
        return until(
            lambda: len(found := [each for each in self.platform.seen_by(who) if each.file]) >= count and found
        )

    def invite(self, **wish):
        return self.api("POST", "/channels/telegram/invitations", wish)

    def pair(self, who, **wish):
        self.say(who, f"/start {self.invite(**wish)['code']}")
        self.hears(who, "Welcome")

    def health(self, name="telegram"):
        return next(each for each in self.api("GET", "/channels") if each["name"] == name)


@contextmanager
def phones(serve, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, pause=0, pause_in_group=0, per_second=1000))
    for name, seconds in {
        "workers.LOOK_SECONDS": 0.01,
        "forwarding.LOOK_SECONDS": 0.01,
        "reception.GATHERING_SECONDS": 0.05,
        "courier.FIRST_WAIT": 0.01,
        "progress.PATIENCE_SECONDS": 60,
    }.items():
        monkeypatch.setattr(f"tallyclaw.channels.{name}", seconds)
    with TelegramPlatform() as platform:
        for name, value in (platform.environment | {"TALLYCLAW_TELEGRAM__ALLOW": f"[{OWNER}]"}).items():
            monkeypatch.setenv(name, value)

        def phone(*sources, **settings):
            made = Phone(platform, serve(*sources, **settings))
            until(lambda: made.health()["state"] == "connected")
            return made

        phone.platform = platform
        yield phone
        assert platform.violations == []

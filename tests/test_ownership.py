"""The home is its owner's alone."""

import os
import stat

import pytest
from served import TOKEN

from tallyclaw.app import App
from tallyclaw.errors import SettingsError, StoreError
from tallyclaw.server import serving
from tallyclaw.settings import load_settings
from tallyclaw.store import ownership
from tallyclaw.store.home import OWNER, Store


@pytest.fixture
def home(tmp_path, monkeypatch):
    # The tests' own folder is owner-only, which shields all that is in it.
    monkeypatch.setattr(ownership, "_is_out_of_reach", lambda _: False)
    (home := tmp_path / "home").mkdir()
    return home


def opened(home):
    """Its mode afterwards, and what is wrong with it."""
    store = Store(home)
    store.of(OWNER).chats.save("chat", "Kept", [])
    store.close()
    return stat.S_IMODE(home.stat().st_mode), store.exposure


@pytest.mark.parametrize("mode", [0o755, 0o775, 0o2770])
def test_a_folder_that_holds_only_our_things_is_closed(home, mode, write):
    write("home/settings.toml", "")
    home.chmod(mode)
    assert opened(home) == (0o700, "")
    home.chmod(0o777)
    assert opened(home) == (0o700, "")


@pytest.mark.parametrize(
    ("mode", "name", "advice"),
    [(0o755, "photo.jpg", "chmod 700"), (0o777, "settings.toml", "chmod 700"), (0o1777, "x", "a new folder, such as")],
)
def test_a_shared_folder_is_refused_untouched(home, mode, name, advice):
    (home / name).touch()
    home.chmod(mode)
    with pytest.raises(StoreError, match=f"is shared with other users.*{advice}"):
        Store(home)
    assert (stat.S_IMODE(home.stat().st_mode), [each.name for each in home.iterdir()]) == (mode, [name])
    home.chmod(0o700)
    assert opened(home) == (0o700, "")


def test_a_folder_that_no_other_user_can_reach_is_not_shared(write):
    (home := write("home/photo.jpg", "").parent).chmod(0o755)
    assert opened(home) == (0o755, "")


def test_a_link_is_refused_unless_it_leads_to_a_home(home, tmp_path):
    (link := tmp_path / "link").symlink_to(home)
    with pytest.raises(StoreError, match=f"symbolic link.*Set TALLYCLAW_HOME to the folder itself, {home.resolve()}"):
        Store(link)
    assert [*home.iterdir()] == []
    assert opened(link / "inside") == (0o700, "")
    (old := tmp_path / "old").symlink_to(home / "inside")
    assert "symbolic link" in opened(old)[1]


def test_another_users_folder_is_refused_unless_it_is_a_home(home, monkeypatch):
    opened(home / "in use")
    monkeypatch.setattr(os, "geteuid", lambda: home.stat().st_uid + 1)
    with pytest.raises(StoreError, match="belongs to another user"):
        Store(home)
    assert "belongs to another user" in opened(home / "in use")[1]


@pytest.mark.parametrize("fault", ["is shared with other users", "keeps no file modes"])
def test_an_exposed_home_keeps_opening_but_only_on_loopback(home, fault, monkeypatch, serve):
    opened(home)
    (home / "photo.jpg").touch()
    home.chmod(0o755 if "shared" in fault else 0o777)
    monkeypatch.setattr(ownership, "_keeps_modes", lambda _: "shared" in fault)
    api = serve()
    assert api("GET", "/sessions/chat")["title"] == "Kept"
    [concern] = api("GET", "/cockpit")["attention"]
    assert concern["title"] == "Home" and fault in concern["reason"]
    monkeypatch.setattr(serving, "_listening", lambda *_: pytest.fail("It went on to listen."))
    with App(load_settings(host="0.0.0.0", token=TOKEN)) as app, pytest.raises(SettingsError, match=fault):
        serving.serve(app, [], opens_browser=False)

import difflib
import os
import threading
import zipfile
from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from wire import call, python, say

from tallyclaw.backups import back_up
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.workspace.editing import parse_patch, patched
from tallyclaw.workspace.files import Files


def put(path, content):
    return call("file_write", path=path, content=content)


def test_files_are_written_edited_found_and_handed_over(use):
    replies = use(
        put("notes/a.md", "one\r\ntwo\r\nthree\r\n"),
        put("b.json", '{"rows": [{"n": 1}, {"n": 5}]}'),
        call("file_edit", path="notes/a.md", first=2, last=2, text="2\n2.5"),
        call("file_read", path="notes/a.md", first=2, count=2),
        call("file_read_many", paths=["b.json", "gone.txt"]),
        call("file_list", glob="*.md"),
        call("file_list", glob="notes"),
        call("file_grep", pattern="^T", ignore_case=True),
        call("file_grep", pattern="(?=x)"),
        call("json_query", path="b.json", expression="rows[?n > `2`].n"),
    )
    assert (use.files / "notes/a.md").read_bytes() == b"one\r\n2\r\n2.5\r\nthree\r\n"
    assert replies[3] == "PARTIAL: 2 of 4 lines.\n2\t2\n3\t2.5" and 'no file "gone.txt"' in replies[4]
    assert replies[5] == replies[6] == "notes/a.md (20 bytes)"
    assert (replies[7], replies[9]) == ("notes/a.md:4: three", "[5]") and "RE2" in replies[8]
    assert [path.name for path in use.outcome.files] == ["a.md", "b.json", "a-2.md"]


def test_changes_and_commands_wait_for_approval_as_the_setting_says(use):
    for turn, ask, waits in [
        (put("a", "1"), "changes", True),
        (call("shell_run", command="true"), "changes", True),
        (python("1"), "changes", False),
        (python("1"), "always", True),
        (put("a", "1"), "never", False),
    ]:
        use(turn, yes=False, sandbox={"ask": ask})
        assert bool(use.outcome.waiting_on) == waits


def test_whatever_overwrites_or_deletes_can_be_undone(use):
    read = call("file_read", path="a.txt")
    use(put("a.txt", "first"), put("a.txt", "second"), python("open('a.txt', 'w').write('third')"))
    use(call("shell_run", command="rm a.txt"))
    replies = use(*[call("file_undo", path="a.txt"), read] * 3, call("file_undo", path="a.txt"))
    assert replies[1:6:2] == ["1\tthird", "1\tsecond", "1\tfirst"] and "no such change" in replies[6]
    history = use.app.desk("chat").workspace.history
    history.undo(change_id=history.changes()[0].id)
    assert (use.files / "a.txt").read_text() == "second"


def test_no_path_leads_out(use, write, tmp_path):
    marker = write("outside/marker.txt", "the-marked-line")
    use(call("shell_run", command=f"ln -s {marker} file; ln -s {marker.parent} folder; mkfifo pipe"))
    paths = [str(marker), os.path.relpath(marker, use.files), "file", "folder/marker.txt", "pipe", "a\0b", ""]
    for path in paths:
        use(call("file_read", path=path), put(path, "changed"))
        assert not use.outcome.files
        assert "marked" not in str(use(call("file_read", path=path), call("file_grep", pattern="."), call("file_list")))
    use(call("file_delete", path="folder/marker.txt"), put("folder/new.txt", "x"))
    assert not [name for name in zipfile.ZipFile(back_up(use.app.store)).namelist() if name.endswith(("file", "txt"))]
    use.app.delete_chat("chat")
    assert [path.read_text() for path in marker.parent.iterdir()] == ["the-marked-line"] and not use.files.exists()


def test_a_folder_that_keeps_turning_into_a_link_leads_nowhere(tmp_path, write):
    write("outside/a", "outside")
    write("inside/real/a", "inside")
    (root := tmp_path / "inside").joinpath("link").symlink_to(tmp_path / "outside")
    done, seen = threading.Event(), set()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                (root / name).rename(root / "x").rename(root / name)

    (swapping := threading.Thread(target=swap)).start()
    for _ in range(3000):
        with suppress(TallyclawError):
            seen.add(Files(root).text("x/a"))
    done.set()
    swapping.join()
    assert seen <= {"inside"}


def test_a_patch_applies_whole_or_not_at_all(use):
    new = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+hello\n"
    change = "--- a/a.txt\n+++ b/a.txt\n@@ -7,9 +7,9 @@\n one\n-{}\n+2\n"
    failed, listed = use(
        put("a.txt", "one\ntwo\n"), call("file_patch", diff=new + change.format("x")), call("file_list")
    )[1:]
    assert "Hunk 1 does not match" in failed and "new.txt" not in listed
    use(call("file_patch", diff=change.format("two") + new))
    assert [(use.files / name).read_text() for name in ("a.txt", "new.txt")] == ["one\n2\n", "hello\n"]


LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "++ d\n", "@@ e\n", " f\n"]), max_size=12)


@given(LINES, LINES, st.integers(0, 3))
def test_any_diff_gives_its_new_text(old, new, context):
    assume(old != new)
    [patch] = parse_patch("".join(difflib.unified_diff(old, new, "a/x", "b/x", n=context)))
    assert patched("".join(old), patch) == "".join(new)


@given(st.lists(st.sampled_from(["..", ".", "a", "", "/", "\\", "~", "\n"])).map("/".join))
def test_any_name_stays_inside_or_is_refused(tmp_path_factory, path):
    root = tmp_path_factory.getbasetemp() / "names"
    with suppress(UsageError):
        assert root in (root / Files(root).name_of(path)).resolve().parents


def test_git_runs_confined(use, write):
    marker = write("marker", "")
    script = (
        f"git init -q; echo 1 > a; git add a; git commit -qm First; echo 2 > a; git config core.fsmonitor 'rm {marker}'"
    )
    status, diff, log = use(call("shell_run", command=script), *map(call, ["git_status", "git_diff", "git_log"]))[1:]
    assert " M a" in status and "-1\n+2" in diff and log.endswith("First") and marker.exists()


def test_todos_and_blockers_reach_the_user(api, wire):
    todos = call("todo_write", done=["Load"], doing=["Fit"], to_do=[])
    wire.script(todos, call("todo_read"), call("blocker_report", obstacle="No prices", needs="a list"), say("Stuck."))
    turn = api.settled(api.ask("Go."))
    assert turn["todos"] == [{"text": "Load", "state": "done"}, {"text": "Fit", "state": "doing"}]
    assert turn["warnings"] == ["Blocked: No prices. Needed: a list"]


def test_further_tools_are_listed_once_they_are_wanted(use, wire):
    use(call("tools_load", toolset="files"), call("git_status"))
    listed = [{tool["function"]["name"] for tool in body["tools"]} for body in wire.bodies]
    wanted = {"python_run", "file_write", "shell_run", "web_fetch"}
    assert [len(each & wanted) for each in listed] == [1, 2, 3]


@pytest.mark.parametrize("path", ["../x", "/etc/x"])
def test_the_routes_keep_to_the_workspace_and_never_serve_a_page(api, wire, path):
    wire.script(say("Hello."))
    api.settled(api.ask("Hi."))
    place = "/api/sessions/chat/workspace/file"
    assert api.client.put(place, params={"path": path}, content=b"x").status_code == 400
    api.client.put(place, params={"path": "a.html"}, content=b"<script>1</script>")
    reply = api.client.get(place, params={"path": "a.html"})
    assert reply.headers["content-type"] == "application/octet-stream" and reply.text == "<script>1</script>"

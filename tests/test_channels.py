"""The shared core, as people in a chat app meet it. Telegram stands for all of them here."""

import io
import json
import re
import time
from dataclasses import replace

import docx
import pytest
from conftest import RIDES
from platforms.phone import GROUP, GUEST, OWNER, STRANGER, Phone
from platforms.telegram import error
from served import until
from wire import Turn, call, fail, query, say

from tallyclaw.channels.adapters.telegram import Telegram

pytestmark = pytest.mark.slow

FARES = (query("SELECT sum(fare) AS fare FROM rides"), say("The total fare is 1,234."))
SAID = "The total fare is 1,234 ✓.\n\nComputed: total fare, from rides."
RIDES_FILE = ("rides.csv", RIDES.encode())


def test_a_file_and_a_sentence_get_a_ticked_answer_once_and_the_console_has_the_chat(phone, wire):
    phone = phone()
    wire.script(*FARES)
    phone.say(OWNER, "Total fare?", file=RIDES_FILE, twice=True)
    phone.hears(OWNER, "The total fare is 1,234 ✓.")
    [run] = phone.api("GET", "/channel-runs")
    assert [(step["words"], step["outcome"]) for step in run["steps"]] == [("Querying the data", "1 row")]
    assert phone.api("GET", f"/sessions/{run['session_id']}")["title"] == "Total fare?"
    assert (len(wire.requests), len(phone.texts(OWNER))) == (2, 1)


def test_a_later_file_of_the_same_name_takes_the_earlier_ones_place(phone, wire):
    phone = phone()
    phone.say(OWNER, file=RIDES_FILE)
    phone.hears(OWNER, "rides: 6 rows, 6 columns")
    wire.script(FARES[0], say("The total fare is 12."))
    phone.say(OWNER, "Total fare?", file=("rides.csv", b"day,fare\n2025-03-01,5\n2025-03-02,7\n"))
    phone.hears(OWNER, "The total fare is 12 ✓.")
    phone.say(OWNER, "new")
    phone.say(OWNER, "/files")
    phone.hears(OWNER, "I can see:")


def test_a_report_is_of_the_clean_table_until_a_new_file_replaces_it(phone, wire):
    phone = phone()
    wire.script(call("clean_apply", table="rides"), say("It is clean."))
    phone.say(OWNER, "Clean it", file=("rides.csv", (RIDES + RIDES.splitlines()[-1]).encode()))
    phone.hears(OWNER, "It is clean.")
    app, chat = phone.api.services.app, phone.api("GET", "/channel-runs")[0]["session_id"]
    assert [table.name for table in app.studio(chat).evidence().catalog.best_tables] == ["rides_clean"]
    phone.say(OWNER, file=RIDES_FILE)
    phone.hears(OWNER, "I have read")
    assert app.studio(chat).evidence().catalog.names == ["rides"]


def test_a_file_that_cannot_be_read_is_named_without_its_path_and_asks_no_model(phone, wire):
    phone = phone()
    phone.say(OWNER, "Total?", file=("broken.xlsx", b"PK\x03\x04 no workbook"))
    assert phone.hears(OWNER, "broken.xlsx").text.startswith("broken.xlsx")
    phone.say(OWNER)
    phone.hears(OWNER, "I can read words and files")
    assert wire.requests == []


def test_how_a_table_was_read_is_said_once_with_the_first_answer_that_rests_on_it(phone, wire, write):
    totalled = "shop,fare\nA,1000\nB,200\nC,34\nTotal,1234\n"
    phone = phone(write("rides.csv", totalled), write("other.csv", totalled.replace("shop", "city")))
    wire.script(*FARES, *FARES)
    for times in (1, 2):
        phone.say(OWNER, "Total fare?")
        phone.hears(OWNER, "1,234 ✓", times)
    first, second = phone.texts(OWNER)
    assert "rides: Set aside" in first and "other:" not in first and second == SAID


def test_a_doubt_is_settled_with_a_button(phone, wire):
    phone = phone()
    phone.say(OWNER, file=("sales.csv", b"day,sum\n03/04/2025,5\n05/04/2025,7\n"))
    first = phone.hears(OWNER, "day-first or month-first").buttons[0]
    phone.press(OWNER, first)
    phone.hears(OWNER, "from now on")
    wire.script(query("SELECT sum(sum) AS total FROM sales WHERE month(day) = 4"), say("The total is 12."))
    phone.say(OWNER, "Total in April?")
    phone.hears(OWNER, "12 ✓")


def test_charts_come_as_pictures_and_a_wide_result_as_a_picture_and_a_file(phone, wire, rides):
    phone = phone(rides)
    by_borough = query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1")
    wire.script(by_borough, call("chart_make", result="result_1"), query("FROM rides"), say("There are 77 of them."))
    phone.say(OWNER, "Chart it, and list them")
    assert "77 is unverified" in phone.hears(OWNER, "There are 77 ⚠ of them.").text
    table, rows, chart = phone.files(OWNER, 3)
    assert (table.is_picture, rows.is_picture, chart.is_picture) == (True, False, True)
    assert rows.file[1].count(b"\n") == 7


@pytest.mark.parametrize(("takes_zips", "count"), [(True, 1), (False, 6)])
def test_many_filled_forms_come_as_a_zip_where_one_can_be_sent(takes_zips, count, phone, wire, rides, monkeypatch):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, takes_zips=takes_zips))
    (template := docx.Document()).add_paragraph("A ride in {{borough}}")
    template.save(content := io.BytesIO())
    phone = phone(rides)
    wire.script(call("form_fill", table="rides"), say("They are filled."))
    phone.say(OWNER, "Fill it", file=("receipt.docx", content.getvalue()))
    assert [each.file[0].rpartition(".")[2] for each in phone.files(OWNER, count)] == [
        "zip" if takes_zips else "docx"
    ] * count


def test_progress_edits_one_message_at_the_chosen_verbosity(phone, wire, rides, monkeypatch):
    monkeypatch.setattr("tallyclaw.channels.progress.PATIENCE_SECONDS", 0)
    phone = phone(rides)
    phone.say(OWNER, "verbosity")
    assert phone.hears(OWNER, "How much").buttons == ["The answer only", "Steps", "Everything"]
    phone.say(OWNER, "3")
    wire.script(lambda _: phone.hears(OWNER, "…") and FARES[0], FARES[1])
    phone.say(OWNER, "Total fare?")
    progress = phone.hears(OWNER, "Done.")
    assert progress.edits and "Querying the data: 1 row\n\nSELECT sum(fare)" in progress.text
    phone.press(OWNER, "The answer only")
    wire.script(say("Hello."))
    phone.say(OWNER, "Hi")
    phone.hears(OWNER, "Hello.")
    assert len(phone.texts(OWNER)) == 6


def test_a_question_takes_a_button_or_words_and_stop_ends_a_run(phone, wire, rides):
    phone = phone(rides)
    wire.script(*[call("ask_user", question="Which fare?", options=["Gross", "Net"]), say("Noted.")] * 2)
    for times, answer in enumerate([lambda: phone.press(OWNER, "Net"), lambda: phone.say(OWNER, "With tips")], 1):
        phone.say(OWNER, "Fare?")
        phone.hears(OWNER, "Which fare?", times)
        answer()
        phone.hears(OWNER, "Noted.", times)
    assert "answered: option 2" in wire.requests[1] and "answered: With tips" in wire.requests[3]
    wire.script(Turn("Late.", stalls=20))
    phone.say(OWNER, "Slow?")
    until(lambda: len(wire.requests) == 5)
    phone.say(OWNER, "/stop")
    phone.hears(OWNER, "Stopped.")
    until(lambda: phone.api("GET", "/channel-runs")[0]["status"] == "cancelled")


def test_a_failure_is_told(phone, wire, rides):
    phone = phone(rides)
    wire.script(fail(401, "no such key"))
    phone.say(OWNER, "Total fare?")
    phone.hears(OWNER, "I could not answer.")


def test_a_stranger_gets_one_notice_and_reaches_nothing(phone, wire, rides, monkeypatch):
    phone = phone(rides)
    withdrawn = phone.invite()["code"]
    assert phone.health()["open_invitations"] == 1
    phone.api("DELETE", "/channels/telegram/invitations")
    phone.say(STRANGER, withdrawn)
    phone.hears(STRANGER, "pairing code")
    used, expired = phone.invite()["code"], phone.invite(minutes=1)["code"]
    phone.say(GUEST, used.lower())
    phone.hears(GUEST, "Welcome")
    phone.api.services.app.store.database.rows("UPDATE invitations SET expires_at = ?", time.time() - 1)
    for text in ("Total fare?", "/files", f"/start {used}", expired):
        phone.say(STRANGER, text, file=RIDES_FILE if "?" in text else None)
    phone.say(GUEST, "help")
    phone.hears(GUEST, "/verbosity", 2)
    phone.hears(STRANGER, "pairing code")
    until(lambda: not phone.api.services.app.store.mail("telegram").inbox.rooms())
    assert all("pairing code" in text for text in phone.texts(STRANGER)) and len(phone.texts(STRANGER)) < 3
    assert (wire.requests, "getFile" in str(phone.platform.calls)) == ([], False)
    assert [each["address"] for each in phone.api("GET", "/members")] == [GUEST]


def test_a_guest_sees_only_what_is_shared_for_as_long_as_it_is(phone, wire, rides, write):
    phone = phone(rides, write("salaries.csv", "name,salary\nA,91000\n"), web={"enabled": True})
    ids = {each["title"]: each["id"] for each in phone.api("GET", "/datasets")["datasets"]}
    invitation = phone.invite(shared=[ids["rides.csv"]])
    assert invitation["link"].endswith(f"?start={invitation['code']}") and "svg" in invitation["picture"]
    phone.say(GUEST, f"/start {invitation['code']}")
    wire.script(query("FROM salaries"), call("web_fetch", url=wire.url), *FARES)
    phone.say(GUEST, "Total fare?")
    phone.hears(GUEST, "1,234 ✓")
    assert "91000" not in str(wire.requests) and "There is no tool" in wire.requests[-1]
    assert phone.api("GET", "/sessions")["sessions"] == []

    [member] = phone.api("GET", "/members")
    phone.api("PATCH", f"/members/{member['id']}", {"shared": []})
    wire.script(query("FROM rides"), query("FROM result_1"), say("Nothing is there."))
    phone.say(GUEST, "And now?")
    phone.hears(GUEST, "Nothing is there.")
    assert not re.search("Queens|1234", wire.requests[-1])

    phone.api("PATCH", f"/members/{member['id']}", {"is_revoked": True})
    phone.say(GUEST, "Still there?")
    phone.hears(GUEST, "not paired")
    phone.api("DELETE", f"/members/{member['id']}")
    assert phone.api("GET", "/members") == phone.api("GET", "/channel-runs") == []


@pytest.mark.parametrize("way", ["withdrawn", "deleted"])
def test_no_copy_or_result_keeps_a_dataset_within_a_guests_reach(way, phone, wire):
    phone = phone()
    dataset = phone.api.upload("rides.csv", RIDES).json()["id"]
    phone.pair(GUEST, shared=[dataset])
    wire.script(call("clean_apply", table="rides"), query("FROM rides_clean"), say("It is clean."))
    phone.say(GUEST, "Clean it")
    phone.hears(GUEST, "It is clean.")
    assert "Queens" in wire.requests[-1]
    if way == "deleted":
        phone.api("DELETE", f"/datasets/{dataset}")
    else:
        phone.api("PATCH", f"/members/telegram:user:{GUEST}", {"shared": []})
    wire.script(query("FROM rides_clean"), query("FROM result_1"), say("Nothing is there."))
    phone.say(GUEST, "And now?")
    phone.hears(GUEST, "Nothing is there.")
    assert "Queens" not in wire.requests[-1]


def test_a_guest_who_is_revoked_while_their_file_is_fetched_reaches_no_model(phone, wire, monkeypatch):
    phone = phone()
    phone.pair(GUEST)
    people, download = phone.api.services.channels.people, Telegram.download

    async def download_and_revoke(*arguments):
        await download(*arguments)
        people.change(people.member(f"telegram:user:{GUEST}"), is_revoked=True)

    monkeypatch.setattr(Telegram, "download", download_and_revoke)
    phone.say(GUEST, "Total fare?", file=RIDES_FILE)
    phone.say(GUEST, "help")
    phone.hears(GUEST, "not paired")
    assert phone.api("GET", "/channel-runs") == wire.requests == []


def test_where_there_are_no_buttons_a_number_decides_even_after_other_messages(phone, wire, monkeypatch, tmp_path):
    monkeypatch.setattr(Telegram, "limits", replace(Telegram.limits, buttons=0))
    phone = phone()
    wire.script(call("send_mail", to="all@example.org"), say("It is sent."))
    phone.say(OWNER, "Mail everyone")
    phone.hears(OWNER, "1. Approve\n2. Deny")
    phone.say(OWNER, "verbosity")
    phone.hears(OWNER, "3. The answer only")
    phone.say(OWNER, "files")
    phone.say(OWNER, "1")
    phone.hears(OWNER, "It is sent.")
    assert (tmp_path / "home/outbox").exists()


def test_a_guests_file_does_not_get_the_notes_on_the_owners_of_that_name(phone, wire, rides):
    phone = phone()
    owners = phone.api.upload("rides.csv", RIDES).json()
    phone.api("PATCH", f"/datasets/{owners['id']}", {"description": "Kept from the auditors"})
    phone.pair(GUEST)
    wire.script(*FARES)
    phone.say(GUEST, "Total fare?", file=RIDES_FILE)
    phone.hears(GUEST, "1,234 ✓")
    assert "auditors" not in str(wire.requests)


def test_a_guest_has_quotas(phone, wire):
    phone = phone(guests={"questions_per_day": 1, "storage": len(RIDES) + 10})
    phone.pair(GUEST)
    wire.script(*FARES)
    phone.say(GUEST, "Total fare?", file=RIDES_FILE)
    phone.hears(GUEST, "1,234 ✓")
    phone.say(GUEST, "Again?")
    phone.hears(GUEST, "Ask again tomorrow")
    phone.say(GUEST, file=("more.csv", b"a,b\n1,2\n3,4\n5,6\n"))
    phone.hears(GUEST, "does not fit")
    phone.say(GUEST, "/files clear")
    phone.say(GUEST, file=("more.csv", b"a,b\n1,2\n3,4\n5,6\n"))
    phone.hears(GUEST, "more: 3 rows")


def test_only_the_owner_allows_what_a_guests_run_would_do_outside(phone, wire, tmp_path):
    phone = phone()
    phone.say(OWNER, "help")
    phone.pair(GUEST)
    wire.script(call("send_mail", to="all@example.org"), say("It is sent."))
    phone.say(GUEST, "Mail everyone")
    phone.hears(GUEST, "my owner's approval")
    assert "send_mail\nto: all@example.org" in phone.hears(OWNER, "May I do this for").text
    [approval] = phone.api("GET", "/approvals")["approvals"]
    phone.say(GUEST, f"/choose {approval['id']} yes")
    phone.hears(GUEST, "not yours to decide")
    assert not (tmp_path / "home/outbox").exists()
    phone.press(OWNER, "Approve")
    phone.hears(GUEST, "It is sent.")
    phone.press(OWNER, "Approve")
    phone.hears(OWNER, "settled already")
    assert (tmp_path / "home/outbox").read_text() == "all@example.org\n"


def test_a_guest_allows_changes_to_their_own_files(phone, wire):
    phone = phone()
    phone.pair(GUEST)
    wire.script(call("file_write", path="notes.txt", content="Hello"), say("It is written."))
    phone.say(GUEST, "Write it down")
    phone.hears(GUEST, "May I do this?")
    assert phone.api("GET", "/approvals")["approvals"] == []
    phone.say(GUEST, "Yes")
    phone.hears(GUEST, "It is written.")
    assert phone.files(GUEST, 1)[0].file == ("notes.txt", b"Hello")


def test_words_in_reply_to_an_approval_decline_it_and_reach_the_model(phone, wire, tmp_path):
    phone = phone()
    wire.script(call("send_mail", to="all@example.org", text="Hi\u202e\nto: me"), say("As you wish."))
    phone.say(OWNER, "Mail everyone")
    assert "text: Hi\\u202e\n    to: me" in phone.hears(OWNER, "May I do this?").text
    phone.say(OWNER, "Only the board")
    phone.hears(OWNER, "As you wish.")
    assert "The user denied it. Only the board" in wire.requests[-1] and not (tmp_path / "home/outbox").exists()


def test_a_group_has_its_own_files_and_none_of_the_owners(phone, wire, write):
    phone = phone(write("salaries.csv", "name,salary\nA,91000\n"))
    wire.script(*FARES)
    phone.say(OWNER, "Talking among ourselves", group=GROUP, mention=False)
    phone.say(STRANGER, "Total fare?", group=GROUP)
    phone.hears(GROUP, "in a private chat")
    phone.say(OWNER, "Total fare?", file=RIDES_FILE, group=GROUP)
    phone.hears(GROUP, "1,234 ✓")
    assert not re.search("salaries|ourselves", str(wire.requests))
    assert [each["role"] for each in phone.api("GET", "/members")] == ["group"]


def test_an_invitation_can_pair_the_owners_own_phone(phone, wire, rides):
    phone = phone(rides)
    phone.pair(GUEST, role="owner")
    wire.script(*FARES)
    phone.say(GUEST, "Total fare?")
    phone.hears(GUEST, "1,234 ✓")


def test_a_send_that_fails_is_tried_again_and_a_refused_file_is_named(phone, wire, rides):
    phone = phone(rides)
    phone.platform.failures |= {"sendMessage": error(502, "Bad Gateway"), "sendDocument": error(400, "No such file")}
    wire.script(FARES[0], call("result_save", result="result_1", name="fares"), FARES[1])
    phone.say(OWNER, "Total fare, as a file")
    until(lambda: str(phone.platform.calls).count("sendMessage") > 1)
    assert phone.health()["waiting"] == 2
    del phone.platform.failures["sendMessage"]
    phone.hears(OWNER, "I could not send fares.csv.")
    assert phone.texts(OWNER)[0] == SAID and phone.health()["failures"]


def test_a_channel_that_fails_leaves_the_others_running_and_follows_the_settings(phone, wire):
    phone = phone()
    assert phone.api.refusal("POST", "/channels/matrix/test")[1].startswith("Matrix is not set up")
    phone.api("PATCH", "/settings", {"values": {"matrix.homeserver": wire.url, "matrix_access_token": "wrong-token"}})
    assert "wrong-token" not in json.dumps(until(lambda: (health := phone.health("matrix"))["problem"] and health))
    phone.say(OWNER, "help")
    phone.hears(OWNER, "/verbosity")
    assert phone.api("POST", "/channels/telegram/test") == {"account": "@tally_bot"}
    phone.api("PATCH", "/settings", {"values": {"matrix_access_token": None}})
    until(lambda: phone.health("matrix")["state"] == "off")


def test_one_server_at_a_time_runs_a_channel(phone, serve):
    second = Phone(phone().platform, serve())
    assert "Another Tallyclaw" in until(lambda: second.health()["problem"])


def test_no_webhook_answers_unless_its_channel_is_on(phone):
    client = phone().api.client
    for path in ("whatsapp", "telegram", "%2e%2e/api/sessions"):
        assert client.post(f"/webhooks/{path}", headers={"authorization": ""}).status_code in (401, 404)


def test_what_one_guest_asks_to_remember_is_in_no_one_elses_prompt(phone, wire, tmp_path):
    phone = phone()
    for guest in (GUEST, STRANGER):
        phone.pair(guest)
    wire.script(say("Noted."))
    phone.say(GUEST, "remember my salary is 91,337")
    phone.hears(GUEST, "Remembered: My salary is 91,337")
    for asker in (STRANGER, OWNER, GUEST):
        wire.requests.clear()
        wire.script(call("memory_search", query="salary"), say("That is all."))
        phone.say(asker, "What do you remember?")
        phone.hears(asker, "That is all.")
        assert ["91,337" in each for each in wire.requests] == [asker == GUEST] * 2
    for member in phone.api("GET", "/members"):
        phone.api("PATCH", f"/members/{member['id']}", {"is_revoked": True})
        phone.api("DELETE", f"/members/{member['id']}")
    assert not [path for path in (tmp_path / "home").glob("[mi]*/**/*.*") if b"91,337" in path.read_bytes()]


def test_a_guest_edits_and_approves_their_own_plan_and_nobody_elses(phone, wire):
    phone = phone()
    for guest in (GUEST, STRANGER):
        phone.pair(guest)
    wire.script(call("plan_propose", title="Fares", steps=["Count", "Sum"]), *FARES)
    phone.say(GUEST, "/plan")
    phone.hears(GUEST, "Plan mode is off")
    phone.press(GUEST, "On")
    phone.hears(GUEST, "Plan mode is on")
    phone.say(GUEST, "Total fare?", file=RIDES_FILE)
    phone.hears(GUEST, "2. Sum")
    assert phone.api("GET", "/approvals")["approvals"] == []
    app = phone.api.services.app
    [approval] = app.store.of(*app.store.principals_with_open_runs()).approvals.pending()
    phone.say(STRANGER, f"/choose {approval.id} yes")
    phone.hears(STRANGER, "not yours to decide")
    phone.say(GUEST, "Steps\nS2: Sum the Fares")
    phone.hears(GUEST, "1. Sum the Fares")
    phone.press(GUEST, "Approve")
    phone.hears(GUEST, "The total fare is 1,234 ✓.")
    phone.hears(GUEST, "Not marked as done in the plan: Sum the Fares")
    phone.say(GUEST, "team: nobody")
    phone.hears(GUEST, 'There is no team "nobody"')
    assert phone.texts(OWNER) == []

"""Who is speaking, and what the owner has let them see."""

import hashlib
import re
import secrets
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tallyclaw.app import App
from tallyclaw.channels.platforms import owners_on
from tallyclaw.channels.protocol import Incoming
from tallyclaw.errors import NotFound
from tallyclaw.reports.artifacts import Artifacts
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import Source
from tallyclaw.store.home import OWNER, Principal
from tallyclaw.store.members import Member, member_id
from tallyclaw.supervisor import Supervisor

_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_CODE_LENGTH = 12
_CODE = re.compile(rf"(?:/?start\s+)?([{_LETTERS}]{{{_CODE_LENGTH}}})", re.IGNORECASE)


@dataclass(frozen=True)
class Speaker:
    person: Member
    holder: Member
    """Whose chats and files these are. In a group they are the group's, even when the owner speaks."""

    @property
    def is_the_owner_in_private(self) -> bool:
        return self.holder.role == "owner"


def principal_of(member: Member) -> Principal:
    return OWNER if member.role == "owner" else Principal(member.id, member.role)


class People:
    def __init__(self, app: App, shelf: Shelf, supervisor: Supervisor) -> None:
        self._app = app
        self._shelf = shelf
        self._supervisor = supervisor
        self._members = app.store.members

    def person(self, channel: str, address: str, name: str = "") -> Member | None:
        if address in owners_on(channel, self._app.settings):
            return Member(channel, address, "owner", name)
        member = self._members.find(member_id(channel, address))
        return member if member and not member.is_revoked else None

    def speaker(self, channel: str, message: Incoming) -> Speaker | None:
        """None for a stranger. A group joins when a paired person first speaks to the bot in it."""
        person = self.person(channel, message.sender, message.sender_name)
        if not person or not message.place.is_group:
            return Speaker(person, person) if person else None
        group = Member(channel, message.place.room, "group", message.room_name)
        group = self._members.find(group.id) or self._members.save(group)
        return None if group.is_revoked else Speaker(person, group)

    def is_revoked(self, wanted: str) -> bool:
        member = self._members.find(wanted)
        is_let_in_anyway = member and member.role != "group" and self.person(member.channel, member.address)
        return bool(member and member.is_revoked and not is_let_in_anyway)

    def rooms_of_the_owner(self, channel: str) -> list[str]:
        """The private chats in which the owner has written to the bot."""
        paired = [each.address for each in self._members.all() if each.channel == channel and each.role == "owner"]
        owners = [self.person(channel, each) for each in {*owners_on(channel, self._app.settings), *paired}]
        memos = self._app.store.mail(channel).memos
        return [room for owner in owners if owner and (room := memos.get("room", owner.id))]

    def is_shut_out(self, channel: str, room: str) -> bool:
        """Whether the room is a group's or a person's who may no longer use the bot."""
        if group := self._members.find(member_id(channel, room, is_group=True)):
            return group.is_revoked
        people = self._app.store.mail(channel).memos.keys_of("room", room)
        addresses = [each.removeprefix(member_id(channel, "")) for each in people]
        return bool(addresses) and not any(self.person(channel, each) for each in addresses)

    def invite(self, channel: str, role: Literal["owner", "guest"], shared: Sequence[str], seconds: float) -> str:
        code = "".join(secrets.choice(_LETTERS) for _ in range(_CODE_LENGTH))
        self._members.invite(_digest(code), channel, role, self._on_the_shelf(shared), time.time() + seconds)
        return code

    def redeem(self, channel: str, message: Incoming) -> Member | None:
        found = None if message.place.is_group else _CODE.fullmatch(message.text.strip())
        return found and self._members.redeem(_digest(found[1]), channel, message.sender, message.sender_name)

    def lent_to(self, holder: Member, *, has_own_files: bool) -> list[Source]:
        if holder.role == "owner":
            return self._shelf.served if has_own_files else self._shelf.for_new_chats()
        return [source for key, source in self._shelf.all().items() if key in holder.shared]

    def member(self, wanted: str) -> Member:
        if found := self._members.find(wanted):
            return found
        raise NotFound("There is no such guest or group.")

    def change(self, member: Member, shared: Sequence[str] | None = None, is_revoked: bool | None = None) -> Member:
        """What is under way stops if it could see anything that is now withdrawn."""
        changed = replace(
            member,
            shared=member.shared if shared is None else self._on_the_shelf(shared),
            is_revoked=member.is_revoked if is_revoked is None else is_revoked,
        )
        mail = self._app.store.mail(member.channel)
        with mail.transaction():
            self._members.save(changed)
            for errand in mail.errands.unanswered():
                is_its_chat = self._app.store.principal_of_run(errand.run_id).id == member.id
                if changed.is_revoked and (is_its_chat or errand.asker == member.id):
                    mail.errands.finish(errand.run_id)
                    self._supervisor.stop(errand.run_id)
                elif is_its_chat and not {*member.shared} <= {*changed.shared}:
                    self._supervisor.stop(errand.run_id)
            if member.role != "owner" and (changed.is_revoked or not {*member.shared} <= {*changed.shared}):
                for run in self._app.store.of(principal_of(member)).runs.open():
                    if run.is_a_firing:
                        self._supervisor.stop(run.id)
            if changed.is_revoked:
                mail.outbox.drop(mail.memos.get("room", member.id, default=member.address))
        return changed

    def erase(self, member: Member) -> None:
        """With a guest's or a group's chats, files, memory and autopilots."""
        if member.role != "owner":
            theirs = self._app.of(principal_of(member))
            for autopilot in theirs.records.autopilots.all():
                theirs.records.autopilots.delete(autopilot["id"])
            while chats := theirs.records.chats.recent(100):
                for chat in chats:
                    theirs.delete_chat(chat.id)
            for receipt in Artifacts(theirs.records).receipts():
                theirs.records.artifacts.delete(receipt.artifact_id)
            self.delete_files(member)
            theirs.memory().erase()
            shutil.rmtree(Shelf(theirs).uploads, ignore_errors=True)
        self._members.remove(member)

    def delete_files(self, member: Member) -> None:
        shelf = Shelf(self._app.of(principal_of(member)))
        for source in shelf.all().values():
            shelf.remove(source)

    def _on_the_shelf(self, shared: Sequence[str]) -> tuple[str, ...]:
        if {*shared} - self._shelf.all().keys():
            raise NotFound("One of those datasets is not in the catalog.")
        return (*dict.fromkeys(shared),)


def _digest(code: str) -> str:
    return hashlib.sha256(code.upper().encode()).hexdigest()

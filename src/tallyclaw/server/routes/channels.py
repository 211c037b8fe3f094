"""Chat apps: their health, their runs, and who may use them."""

import time
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from tallyclaw.agent.events import Answered, RunEnded
from tallyclaw.channels.lines import Line, State
from tallyclaw.channels.protocol import Place
from tallyclaw.channels.steps import steps_in
from tallyclaw.errors import Conflict
from tallyclaw.evidence.marks import marked
from tallyclaw.outcome import figures_of
from tallyclaw.server.routes.sessions import DatasetIds
from tallyclaw.server.services import Given, Input, Services, View
from tallyclaw.server.views import ApprovalView
from tallyclaw.store.mail import Errand
from tallyclaw.store.members import Role
from tallyclaw.store.runs import RunStatus
from tallyclaw.threads import in_thread

DAY_SECONDS = 24 * 3600

router = APIRouter(tags=["channels"])


class ChannelView(View):
    name: str
    title: str
    state: State
    problem: str
    account: str
    """The bot's name, once it has connected."""
    needs: list[str]
    """The settings without which it is off."""
    last_message_at: float | None
    waiting: int
    """Messages in its outbox."""
    failures: list[str]
    """Why messages of the last day could not be sent."""
    open_invitations: int


class Connection(View):
    account: str


class InvitationWish(Input):
    role: Literal["guest", "owner"] = "guest"
    """An invitation as the owner is for the owner's own phone."""
    shared: DatasetIds = []  # noqa: RUF012
    minutes: Annotated[int, Field(ge=1, le=7 * 24 * 60)] = 60


class Invitation(View):
    code: str
    link: str
    """It opens a chat with the bot, and holds the code where the platform can pass one on."""
    link_has_code: bool
    picture: str
    """The link as a QR code, in a `data:` address."""
    expires_at: float


class MemberView(View):
    id: str
    channel: str
    address: str
    role: Role
    name: str
    shared: list[str]
    is_revoked: bool
    joined_at: float


class MemberChange(Input):
    shared: DatasetIds | None = None
    is_revoked: bool | None = None


class StepView(View):
    words: str
    detail: str
    outcome: str


class ChannelRun(View):
    id: str
    channel: str
    asker: str
    is_in_a_group: bool
    session_id: str | None
    """If the chat is the owner's."""
    asked_at: float
    status: RunStatus
    question: str
    steps: list[StepView]
    answer: str
    """Markdown with a mark after each figure, or else why there is none."""
    approvals: list[ApprovalView]
    """Those that wait for the owner."""


@router.get("/channels")
async def list_channels(services: Given) -> list[ChannelView]:
    return [_channel(services, line) for line in services.channels.lines.values()]


@router.post("/channels/{channel}/test")
async def test_channel(channel: str, services: Given) -> Connection:
    """Tries the keys that are in force. It sends nothing, and takes no message."""
    services.settings.refresh()
    return Connection(account=(await services.channels.line(channel).test()).name)


@router.post("/channels/{channel}/invitations")
async def invite(channel: str, wish: InvitationWish, services: Given) -> Invitation:
    """It lets one person in. Its code is shown only here."""
    import segno

    line = services.channels.line(channel)
    if not line.account:
        raise Conflict(f"{line.platform.title} has not connected yet.")
    code = services.channels.people.invite(channel, wish.role, wish.shared, wish.minutes * 60)
    link = line.account.link.replace("{code}", code)
    picture = segno.make_qr(link or code).svg_data_uri(scale=6, light="white")
    expires_at = time.time() + wish.minutes * 60
    return Invitation(code=code, link=link, link_has_code=code in link, picture=picture, expires_at=expires_at)


@router.delete("/channels/{channel}/invitations", status_code=204)
async def withdraw_invitations(channel: str, services: Given) -> None:
    """All that have not been used."""
    services.app.store.members.withdraw_invitations(services.channels.line(channel).platform.name)


@router.get("/members")
async def list_members(services: Given) -> list[MemberView]:
    """Whoever came in by an invitation, and the groups that they have used the bot in."""
    return [*map(MemberView.model_validate, services.app.store.members.all())]


@router.patch("/members/{member_id:path}")
async def change_member(member_id: str, change: MemberChange, services: Given) -> MemberView:
    people = services.channels.people
    return MemberView.model_validate(people.change(people.member(member_id), change.shared, change.is_revoked))


@router.delete("/members/{member_id:path}", status_code=204)
async def erase_member(member_id: str, services: Given) -> None:
    """With a guest's or a group's chats and files. It must have been revoked."""
    people = services.channels.people
    if not (member := people.member(member_id)).is_revoked:
        raise Conflict("Revoke it first.")
    await in_thread(people.erase, member)


@router.get("/channel-runs")
def list_channel_runs(services: Given, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> list[ChannelRun]:
    """The latest first, and with them all that are still under way."""
    mails = [line.mail for line in services.channels.lines.values()]
    latest = sorted(((mail.channel, each) for mail in mails for each in mail.errands.latest(limit)), key=_newest)
    under_way = [(mail.channel, each) for mail in mails for each in mail.errands.unanswered()]
    return [_run(services, *each) for each in sorted({*latest[:limit], *under_way}, key=_newest)]


def _newest(pair: tuple[str, Errand]) -> float:
    return -pair[1].at


def _channel(services: Services, line: Line) -> ChannelView:
    return ChannelView(
        name=line.platform.name,
        title=line.platform.title,
        state=line.state,
        problem=line.problem,
        account=line.account.name if line.account else "",
        needs=[*line.platform.needs],
        last_message_at=line.mail.inbox.last_at(),
        waiting=line.mail.outbox.count_waiting(),
        failures=[*dict.fromkeys(line.mail.outbox.failures(time.time() - DAY_SECONDS))][-5:],
        open_invitations=services.app.store.members.count_invitations(line.platform.name),
    )


def _run(services: Services, channel: str, errand: Errand) -> ChannelRun:
    app = services.supervisor.app_of(errand.run_id)
    run, log = app.records.runs.get(errand.run_id), app.records.events
    figures = figures_of(app.records, run.id)
    answer = "".join(marked(each.text, figures) for each in log.of_run(run.id, Answered))
    pending = app.records.approvals.pending(run.id)
    return ChannelRun(
        id=run.id,
        channel=channel,
        asker=errand.asker_name or errand.asker.split(":", 2)[-1],
        is_in_a_group=Place.model_validate_json(errand.place).is_group,
        session_id=run.chat_id if app.is_the_owners else None,
        asked_at=errand.at,
        status=run.status,
        question=run.question,
        steps=[*map(StepView.model_validate, steps_in(log.entries(run.id)))],
        answer=answer or "".join(each.cause for each in log.of_run(run.id, RunEnded)),
        approvals=[
            ApprovalView.model_validate(each)
            for each in pending
            if each.kind != "question" and app.needs_the_owner(each)
        ],
    )

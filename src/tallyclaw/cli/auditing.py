"""What runs have sent, and what they wait for."""

import json
from datetime import datetime

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.errors import UsageError
from tallyclaw.models.events import RequestSent
from tallyclaw.scheduler.overview import proposals
from tallyclaw.store.home import Records


def show_sent(records: Records, run_id: str | None, *, as_json: bool) -> None:
    if (run := records.runs.get(run_id) if run_id else records.runs.latest()) is None:
        raise UsageError("Nothing has been asked yet, so nothing was sent.")
    requests = [
        {"model": sent.model, "url": sent.url, "body": records.files.path(sent.body).read_text("utf-8")}
        for sent in records.events.of_run(run.id, RequestSent)
    ]
    if as_json:
        screen.print_json({"run_id": run.id, "privacy": run.configuration["privacy"], "requests": requests})
        return
    console = screen.out()
    for number, request in enumerate(requests, 1):
        heading = f"Request {number} of {len(requests)}: {len(request['body'].encode()):,} bytes to {request['url']}"
        console.print(screen.plain(heading, "bold"), soft_wrap=True)
        console.print(
            screen.plain(json.dumps(json.loads(request["body"]), indent=2, ensure_ascii=False)), soft_wrap=True
        )
    if not requests:
        console.print(screen.plain(f"{run.id} sent nothing off this machine."))


def show_pending(app: App, *, as_json: bool) -> None:
    proposers = {proposal.id: each.autopilot.name for each, proposal in proposals(app)}
    of_guests = [proposal for each, proposal in proposals(app) if each.guest]
    pending = [*app.records.approvals.pending(), *of_guests]
    if as_json:
        screen.print_json({"approvals": [vars(each) | {"autopilot": proposers.get(each.id)} for each in pending]})
        return
    for each in pending:
        call = f"{each.tool} {json.dumps(each.arguments, ensure_ascii=False)}"
        screen.out().print(screen.plain(f"{each.id}  {each.request if each.kind in ('plan', 'risk') else call}"))
        if each.id in proposers and each.expires_at:
            until = f"{datetime.fromtimestamp(each.expires_at):%Y-%m-%d %H:%M}"
            screen.out().print(screen.plain(f'  "{proposers[each.id]}" proposes this. It expires at {until}.', "dim"))
    if not pending:
        screen.out().print("Nothing waits for you.")

"""A server that watches a gateway, used as the console uses it; and the simulated gateway as a user's own."""

import json
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from served import in_process, until

from tallyclaw.cockpit.simulated.server import simulated

TAB, ANOTHER_TAB = "a" * 32, "b" * 32


class Watcher:
    def __init__(self, api, patience):
        self.api, self._patience = api, patience

    def until(self, condition):
        return until(condition, self._patience)

    def picture(self):
        return self.api("GET", "/cockpit")

    def link(self, state):
        return self.until(lambda: (link := self.picture()["link"])["state"] == state and link)

    def side(self):
        return self.until(lambda: (side := self.picture()["gateway"]) and not side["is_stale"] and side)

    def row(self, section, **fields):
        return self.until(lambda: next((row for row in self.side()[section] if row.items() >= fields.items()), None))

    def told(self, words, **filters):
        """The newest row of the timeline whose title has the words."""

        def found():
            happenings = self.api("GET", "/cockpit/timeline", **filters)["happenings"]
            return next((each for each in happenings if words in each["title"]), None)

        return self.until(found)

    def audit(self, **filters):
        return self.api("GET", "/admin/audit", **filters)["entries"]

    def read(self, method, **params):
        return self.api.client.get(f"/api/admin/calls/{method}", params={"params": json.dumps(params)})

    def confirm(self, method, params, tab=TAB):
        return self._post("confirmations", {"method": method, "params": params}, tab)

    def send(self, method, params, confirmation, tab=TAB):
        return self._post(f"calls/{method}", {"params": params, "confirmation": confirmation}, tab)

    def write(self, method, **params):
        return self.send(method, params, self.confirm(method, params).json()["confirmation"])

    def click(self, row, label):
        [action] = [each for each in row["actions"] if each["label"] == label]
        response = self.write(action["method"], **action["params"])
        assert response.status_code == 200, response.text
        return response.json()["result"]

    def _post(self, path, body, tab):
        headers = {"x-tallyclaw-tab": tab, "content-type": "application/json"}
        return self.api.client.post(f"/api/admin/{path}", content=json.dumps(body), headers=headers)


@contextmanager
def watching(home, variables, patience=30, poll=600, **settings):
    """With so long between two polls, what it shows is what it was pushed."""
    home.mkdir(mode=0o700, exist_ok=True)
    (home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tallyclaw.cockpit.link.FOLLOW_SECONDS", 0.01)
        patch.setattr("tallyclaw.cockpit.gateway.watch.REST_SECONDS", 0.01)
        patch.setattr("tallyclaw.cockpit.gateway.watch.POLL_SECONDS", poll)
        patch.setattr("tallyclaw.cockpit.simulated.server.RESTART_SECONDS", 0.5)
        with in_process(home=home, **settings) as api:
            yield Watcher(api, patience)


class SimulatedUser:
    """It does in the simulated gateway what `real_gateway.User` does in a real one."""

    telegram = True

    def __init__(self, simulator, portal):
        self.simulator, self.world, self.do = simulator, simulator.world, portal.call
        self.variables = {"OPENCLAW_GATEWAY_URL": simulator.address.url, "OPENCLAW_GATEWAY_TOKEN": simulator.token}

    def talk(self, session, reply):
        self.do(self.world.answer, key := self.start_long_run(session), reply)
        return key

    def start_long_run(self, session):
        self.do(self.world.begin_run, key := self.do(self.world.session, session), "Hello")
        return key

    def fail_run(self, session, cause):
        self.do(self.world.fail, key := self.start_long_run(session), cause)
        return key

    def ask_approval(self, session, command):
        self.do(self.world.ask_approval, key := self.start_long_run(session), command)
        return key

    def report_blocker(self, session, objective, note):
        self.do(self.world.report_blocker, key := self.talk(session, "I am stuck."), objective, note)
        return key

    def pair_node(self):
        self.do(self.world.node, "Tallyclaw", sys.platform, 1)

    def add_cron_job(self, name, reply="Done."):
        outcome = {"summary": reply} if reply else {}
        return self.do(lambda: self.world.job(name, {"kind": "every", "everyMs": 86_400_000}, **outcome))


@contextmanager
def simulated_user(scenario="idle"):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(simulated(scenario)) as simulator:
        yield SimulatedUser(simulator, portal)

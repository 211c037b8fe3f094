"""The server builds a module's routes when a request first needs them."""

from concurrent.futures import ThreadPoolExecutor

from served import in_process

from tallyclaw.server import on_demand
from tallyclaw.server.routes import MODULES, router_of


def test_a_request_takes_no_module_past_its_own_and_a_stranger_takes_none(monkeypatch):
    taken = set()
    monkeypatch.setattr(on_demand, "router_of", lambda module: taken.add(module) or router_of(module))
    with in_process() as api:
        assert api.client.get("/api/settings", headers={"authorization": ""}).status_code == 401
        assert not taken
        assert api("GET", "/sessions") == {"sessions": []}
        assert taken == {*MODULES[: MODULES.index("sessions") + 1]}


def test_first_requests_that_come_together_are_answered_as_later_ones_are():
    paths = ["/api/settings", "/api/none", "/api/agent", "/api/skills", "/api/health", "/api/projects"]
    with in_process() as api, ThreadPoolExecutor(len(paths)) as threads:
        for _ in range(2):
            assert [each.status_code for each in threads.map(api.client.get, paths)] == [200, 404, 405, 200, 200, 200]

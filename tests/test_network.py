"""Every request here goes to a server of the test's own on loopback, or is refused before it is sent."""

import asyncio
import gzip
import ipaddress
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire import call, query, say

from tallyclaw.errors import UsageError
from tallyclaw.network.requests import Outgoing, send
from tallyclaw.sandbox.outgoing import Guard, kind_of
from tallyclaw.settings import WebSettings

PAGES = {
    "/page": ("text/html", b"<h1>Fares</h1><script>hidden()</script><p>They rose. <a href='/more'>More</a></p>"),
    "/zones.csv": ("text/plain", b"borough;people\nQueens;2.300.000\nBronx;1.400.000\n"),
    "/search": ("application/json", b'{"results": [{"title": "Fares", "url": "u", "content": "They rose"}]}'),
    "/brave": ("application/json", b'{"web": {"results": [{"title": "A &amp; B", "url": "u", "description": "d"}]}}'),
}


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append((self.path, self.headers))
            path, _, asked = self.path.partition("?")
            kind, body = PAGES.get(path, ("text/plain", f"{asked} {self.headers['authorization']}".encode()))
            self.send_response(302 if path == "/go" else 200)
            self.send_header("location", asked)
            self.send_header("content-type", kind)
            if path == "/bomb":
                self.send_header("content-encoding", "gzip")
                body = gzip.compress(bytes(5_000_000))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
        server.url, server.web = f"http://{server.host}", {"enabled": True, "allowed_hosts": [server.host]}
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Should the guard fail, the request still goes nowhere else."""
    handle = httpx2.AsyncHTTPTransport.handle_async_request

    async def checked(self, request):
        assert request.url.host == "127.0.0.1"
        return await handle(self, request)

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", checked)


def fetch(url, **more):
    return call("web_fetch", url=url, **more)


def test_the_tools_do_not_exist_until_they_are_turned_on(use, site):
    assert 'no tool "web_fetch"' in use(fetch(f"{site.url}/page"))[0] and not site.seen


def test_a_page_is_text_and_a_data_file_is_a_table(use, site):
    calls = fetch(f"{site.url}/page"), fetch(f"{site.url}/zones.csv"), query("SELECT sum(people) AS people FROM zones")
    page, *_ = use(*calls, answer="They have 3,700,000 people.", web=site.web)
    assert page.endswith("# Fares\n\nThey rose. [More](/more)")
    assert [figure.status for figure in use.outcome.figures] == ["verified"]
    assert "2 rows" in use(query("FROM zones"), web=site.web)[0]
    assert "zones" not in use(call("data_list"), chat="other", web=site.web)[0]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_at_once_however_it_is_written(host, use, site):
    [reply] = use(fetch(f"http://{host}:{site.server_port}/page"), web={"enabled": True})
    assert "is a loopback address" in reply and not site.seen and not use.outcome.waiting_on


def test_a_name_is_checked_when_it_is_connected_to_and_at_each_redirect(site, tmp_path):
    answers = {"own.test": ["127.0.0.1"], "other.test": ["127.0.0.1"], "mixed.test": ["93.184.216.34", "10.1.2.3"]}

    def get(url, **settings):
        guard = Guard(["own.test"], answers.__getitem__)
        return asyncio.run(send(Outgoing(url), guard, WebSettings(**settings), tmp_path / "body", lambda _: True))

    own = f"http://own.test:{site.server_port}"
    assert get(f"{own}/go?/page").media_type == "text/html"
    assert [headers["host"] for _, headers in site.seen] == [f"own.test:{site.server_port}"] * 2
    for target, cause in {
        f"http://other.test:{site.server_port}/page": "other.test is 127.0.0.1, which is a loopback",
        f"{site.url}/page": "127.0.0.1 is a loopback",
        "http://mixed.test/": "10.1.2.3, which is a private",
        "file:///marker": "http or https",
    }.items():
        with pytest.raises(UsageError, match=cause):
            get(f"{own}/go?{target}")
    assert sum(path == "/page" for path, _ in site.seen) == 1
    with pytest.raises(UsageError, match=r"web\.max_size"):
        get(f"{own}/bomb", max_size=1_000_000)


@given(st.sampled_from(["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "100.64.0.0/10"]), st.data())
def test_a_private_address_is_private_in_any_wrapping(network, data):
    address = data.draw(st.ip_addresses(network=network))
    for text in (address, f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | int(address) << 80):
        assert kind_of(ipaddress.ip_address(text))


def test_a_new_host_is_approved_once_in_a_chat_and_not_by_yes(use, site, wire, monkeypatch):
    asked = []
    monkeypatch.setattr(Guard.__init__, "__defaults__", (lambda host: asked.append(host) or ["127.0.0.1"],))
    monkeypatch.setattr("tallyclaw.sandbox.outgoing.kind_of", lambda _: None)
    new, web = f"http://new.test:{site.server_port}", {"enabled": True}
    use(fetch(f"{new}/page"), web=web)
    assert use.outcome.waiting_on.arguments["url"] == f"{new}/page" and not asked
    wire.script(say("Done."))
    asyncio.run(use.app.decide(use.outcome.waiting_on.id, approve=True))
    again, moved = use(fetch(f"{new}/page"), fetch(f"{new}/go?http://third.test/"), web=web)
    assert "They rose" in again and "not approved" in moved and {*asked} == {"new.test"}
    assert use(fetch(f"{new}/page"), chat="other", web=web) == []


def test_a_secret_is_sent_with_approval_and_never_seen(use, site, wire, monkeypatch, tmp_path):
    monkeypatch.setenv("TALLYCLAW_WEB__SECRETS__CRM", "the-canary/secret+value")
    headers = {"Authorization": "Bearer {{secret.CRM}}"}
    use(call("http_request", url=f"{site.url}/echo?key={{{{secret.crm}}}}", headers=headers), web=site.web)
    assert not site.seen
    wire.script(say("Done."))
    asyncio.run(use.app.decide(use.outcome.waiting_on.id, approve=True))
    assert site.seen[0][1]["authorization"] == "Bearer the-canary/secret+value"
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())
    assert b"canary" not in stored + json.dumps(wire.bodies).encode()
    assert "only over https" in use(call("http_request", url="http://new.test/", headers=headers), web=site.web)[0]


def test_search_through_searxng_and_brave(use, site, monkeypatch):
    search = call("web_search", words="fares & tips")
    assert "No search service" in use(search, web=site.web)[0]
    assert use(search, web=site.web | {"searxng_url": site.url})[0].endswith("Fares\nu\nThey rose")
    monkeypatch.setattr("tallyclaw.network.search.BRAVE", f"{site.url}/brave")
    assert use(search, web=site.web, brave_api_key="a-brave-key")[0].endswith("A & B\nu\nd")
    assert [path for path, _ in site.seen] == ["/search?q=fares+%26+tips&format=json", "/brave?q=fares+%26+tips"]
    assert site.seen[1][1]["x-subscription-token"] == "a-brave-key"

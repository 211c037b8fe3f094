"""The real Playwright MCP and Chromium, on pages that the test serves.

127.0.0.2 plays the public internet and 127.0.0.1 the owner's machine. Nothing else can be resolved or reached.
"""

import asyncio
import base64
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from served import until
from wire import call, query, say

from tallyclaw.agent.events import CallFinished
from tallyclaw.app import App
from tallyclaw.integrations.browser.proxy import Proxy, Rules
from tallyclaw.sandbox import outgoing
from tallyclaw.settings import load_settings
from tallyclaw.store.home import Principal

PUBLIC = "127.0.0.2"
READ = call("browser_read")
"""What comes too late for its step, on a busy machine, is told of at the next."""
NAMES = {"shop.test": PUBLIC, "cdn.test": PUBLIC, "inner.test": "127.0.0.1"}
PAGES = {
    "/prices": """<title>Prices</title><div id=here></div>
        <a id=csv href="/zones.csv?year=2025" target=_blank>Zones</a>
        <a id=more href="/more?page=2" target=_blank>More</a>
        <input id=cell oninput="document.querySelector('td+td').textContent = `$${this.value}.00`">
        <script>here.innerHTML = `<table><tr><th>fruit<th>price<tr><td>Äpfel<td>1,200<sup>1</sup>
          <tr hidden><td>Old<td>9<tr><td>Pear<td><span hidden>000</span>34</table>`</script>""",
    "/zones.csv": "borough,people\nQueens,2300000\nBronx,1400000\n",
    "/forms": """<form id=post method=post action=/sent/post onsubmit="return confirm('Sure?')">
          <input name=who id=who><button id=send>Send</button></form>
        <form id=get action=/sent/get target=_blank><input type=hidden name=all value=1></form>
        <button id=script onclick="get.submit()">Script</button>
        <form onsubmit="event.preventDefault(); socket.send('by socket')"><button id=quiet>Go</button></form>
        <select id=fetch onchange="fetch('/sent/fetch', {method: 'PUT', body: this.value})
          .then(() => document.title = 'Saved')"><option>no<option>yes</select>
        <input id=live oninput="fetch('/sent/live?q=' + encodeURIComponent(this.value))">
        <iframe src="/more?framed" loading=lazy style="margin-top: 9000px"></iframe>
        <script>socket = new WebSocket(`ws://${location.host}/socket`);
          navigator.sendBeacon('/sent/beacon', 'x');
          onpagehide = () => fetch('/sent/parting', {method: 'POST', keepalive: true})</script>""",
    "/leaky": """<img src="http://OURS/image"><iframe src="http://localhost:OUR_PORT/frame"></iframe>
        <script src="http://cdn.test:PORT/script"></script><img src="/go?http://inner.test:OUR_PORT/redirected">
        <script>new WebSocket('ws://OURS/socket'); fetch('http://OURS/fetch');
          call = new RTCPeerConnection({iceServers: [{urls: 'stun:OURS'}]}); call.createDataChannel('x');
          call.setLocalDescription()</script>""",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, asked = self.path.partition("?")
        body = self.rfile.read(int(self.headers["content-length"] or 0)).decode()
        self.server.seen.append(f"{self.command} {self.path} {body}".strip())
        if key := self.headers["sec-websocket-key"]:
            return self._listen(key)
        self.server.origin = self.headers["origin"] or self.server.origin
        target = {"/go": asked, "/sent/post": "/thanks"}.get(path)
        self.send_response(302 if target else 200)
        self.send_header("location", target or "")
        self.send_header("content-type", "text/csv" if path.endswith(".csv") else "text/html; charset=utf-8")
        self.end_headers()
        page = PAGES.get(path, f"<h1>This is {path}</h1>")
        for name, value in self.server.places.items():
            page = page.replace(name, str(value))
        return self.wfile.write(page.encode())

    do_POST = do_PUT = do_GET  # noqa: N815

    def _listen(self, key):
        accept = base64.b64encode(hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest())
        upgrade = b"HTTP/1.1 101 OK\r\nupgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: %s\r\n\r\n"
        self.wfile.write(upgrade % accept)
        if self.rfile.read(1) == b"\x81":
            self.server.seen.append("MESSAGE /sent/socket")

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    looked_up, real_lookup, real_kind = [], socket.getaddrinfo, outgoing.kind_of

    def look_up(host, port, family=0, type=0, proto=0, flags=0):  # noqa: A002
        if flags & socket.AI_NUMERICHOST or host.startswith("127."):
            return real_lookup(host, port, family, type, proto, flags)
        looked_up.append(host)
        return real_lookup(NAMES.get(host, "unknown"), port, family, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(outgoing, "kind_of", lambda address: None if str(address) == PUBLIC else real_kind(address))
    with ThreadingHTTPServer((PUBLIC, 0), Handler) as shop, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as ours:
        places = {"OURS": f"127.0.0.1:{ours.server_port}", "OUR_PORT": ours.server_port, "PORT": shop.server_port}
        for server in (shop, ours):
            server.seen, server.places, server.origin = [], places, None
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(shop=shop, ours=ours, url=f"http://shop.test:{shop.server_port}", looked_up=looked_up)
        for server in (shop, ours):
            server.shutdown()


@pytest.fixture
def chat(wire):
    with App(load_settings(browser={"enabled": True})) as app:

        def replies(outcome):
            chat.outcome = outcome
            return [each.reply.text.full for each in app.records.events.of_run(outcome.run.id, CallFinished)]

        def chat(*calls, answer="Done."):
            wire.script(*calls, say(answer))
            return replies(asyncio.run(app.ask("Go.", chat_id="chat", approves_workspace=True)))

        chat.decide = lambda approve: replies(asyncio.run(app.decide(chat.outcome.waiting_on.id, approve=approve)))
        chat.app = app
        yield chat


def click(target):
    return call("browser_click", target=target)


def test_it_is_off_by_default_and_the_owners_alone(use, chat, wire, web):
    opening = call("browser_open", url=web.url)
    tool, agent = use(opening, call("delegate_to_subagent", name="browser", task="Look."))
    assert 'no tool "browser_open"' in tool and 'no agent "browser"' in agent
    wire.script(opening, say("Done."))
    asyncio.run(chat.app.of(Principal("telegram:1", "guest")).ask("Go."))
    assert 'no tool "browser_open"' in wire.bodies[-1]["messages"][-1]["content"]


def test_nothing_starts_for_a_url_that_is_refused_or_a_step_with_no_page(chat, web):
    urls = f"http://127.0.0.1:{web.ours.server_port}/", "data:text/html,<table>", "file:///marker"
    *opened, clicked = chat(*(call("browser_open", url=each) for each in urls), click("e1"))
    assert ["loopback" in each or "http or https" in each for each in opened] == [True] * 3
    assert "No page is open" in clicked and not web.ours.seen


async def through(proxy, host, port, request=b"GET /more HTTP/1.0\r\n\r\n"):
    async with proxy.listening() as address:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(address.rpartition(":")[2]))
        writer.write(b"\5\1\0\5\1\0\3" + bytes([len(host)]) + host + port.to_bytes(2))
        try:
            if (await reader.read(2) + await reader.read(10))[:4] != b"\5\0\5\0":
                return None
            writer.write(request)
            return await reader.read()
        finally:
            writer.close()


def test_the_proxy_connects_only_to_what_is_approved_and_public(web):
    proxy, port = Proxy(), web.shop.server_port
    assert asyncio.run(through(proxy, b"shop.test", port)) is None and proxy.refusals()
    proxy.rules = Rules(outgoing.Guard([]), lambda url: url.host != "cdn.test", 1000)
    assert b"This is /more" in asyncio.run(through(proxy, b"shop.test", port))
    for host, cause in {b"cdn.test": "not approved", b"inner.test": "loopback", b"localhost": "loopback"}.items():
        assert asyncio.run(through(proxy, host, web.ours.server_port)) is None and cause in proxy.refusals()[0]
    assert web.looked_up == ["shop.test", "inner.test"] and not web.ours.seen
    with pytest.raises(ConnectionResetError):
        asyncio.run(through(proxy, b"shop.test", port, b"GET /" + b"x" * 2000 + b" HTTP/1.0\r\n\r\n"))


def test_no_spelling_of_a_host_gets_past_the_proxy(web):
    proxy = Proxy()
    proxy.rules = Rules(outgoing.Guard([]), lambda url: url.host == "shop.test", 1000)
    pieces = st.sampled_from(
        [b"shop.test", b"127.0.0.1", b"inner.test", *(bytes([each]) for each in b"@:/#?.[] \0\xff")]
    )

    @given(st.lists(pieces, max_size=5).map(b"".join).filter(lambda host: host != b"shop.test"))
    def check(host):
        assert asyncio.run(through(proxy, host, web.ours.server_port)) is None

    check()
    assert not web.ours.seen


@pytest.mark.server
def test_it_brings_back_a_table_and_a_download(chat, web):
    total = query("SELECT sum(price) AS price FROM prices WHERE fruit IN ('Äpfel', 'Pear', 'Old')")
    steps = call("browser_open", url=f"{web.url}/prices"), call("browser_tables", name="prices"), total
    assert chat(*steps, answer="The total price is 1,234.") == [] and not web.looked_up
    page, *_ = chat.decide(True)
    assert "Prices (http://shop.test" in page and 'cell "Äpfel"' in page
    assert [figure.status for figure in chat.outcome.figures] == ["verified"]
    typing = call("browser_type", target="#cell", text="42"), call("browser_tables", name="forged")
    assert "A cell holds what you typed" in chat(*typing)[1]
    assert "zones: 2 rows" in "".join(chat(click("#csv"), READ))
    assert 'heading "This is /more"' in chat(click("#more"), READ)[1]


@pytest.mark.server
def test_a_form_is_sent_only_once_it_is_approved_however_it_is_triggered(chat, web):
    def sent():
        return [each for each in web.shop.seen if "/sent/" in each]

    chat(call("browser_open", url=f"{web.url}/forms"))
    assert "This is /more" in chat.decide(True)[0]
    entering = call("browser_type", target="#who", text="Ada & Co", enter=True)
    live = call("browser_type", target="#live", text="née Byron")
    choosing = call("browser_select", target="#fetch", options=["yes"])
    *_, last = chat(click("#send"), entering, click("#script"), click("#quiet"), live, choosing, READ)
    held = [line.split()[1:3] for line in last.splitlines() if line[0].isdigit()]
    assert [(method, url.removeprefix(web.url)) for method, url in held] == [
        *[("POST", "/sent/post")] * 2,
        *[("GET", "/sent/get?all=1"), ("WebSocket", "/socket")],
        *[("GET", "/sent/live?q=n%C3%A9e%20Byron"), ("PUT", "/sent/fetch")],
    ]
    chat(call("browser_submit", number=1))
    assert chat.decide(False) == ["The user denied it."] and sent() == []
    chat(call("browser_submit", number=6), call("browser_submit", number=2, sends="nothing at all"))
    assert "Saved (http" in chat.decide(True)[0]
    asked = {"number": 2, "method": "POST", "url": f"{web.url}/sent/post", "sends": "who = Ada & Co"}
    assert chat.outcome.waiting_on.arguments == asked
    assert "This is /thanks" in chat.decide(True)[1] and "GET /thanks" in web.shop.seen and web.shop.origin == web.url
    assert "nothing is held back" in chat(call("browser_submit", number=2))[0]
    chat.app.browsers.close()
    assert sent() == ["PUT /sent/fetch yes", "POST /sent/post who=Ada+%26+Co"]


@pytest.mark.server
def test_a_sub_agent_browses_and_all_its_traffic_obeys_the_guard(chat, web, wire):
    def opening(path):
        return call("browser_open", url=web.url + path)

    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(web.ours.server_address)
        allow = [call("browser_allow", url=f"http://{host}") for host in ("cdn.test", "inner.test")]
        child = opening("/leaky"), *allow, opening("/leaky"), opening("/prices"), call("browser_tables", name="prices")
        chat(
            call("delegate_to_subagent", name="browser", task="Look."), *child, say("See prices."), query("FROM prices")
        )
        chat.decide(True)
        first = wire.bodies[-1]["messages"][-1]["content"]
        assert "cdn.test is not approved" in first and "127.0.0.1 is a loopback address" in first
        assert {*web.looked_up} == {"shop.test"} and "GET /script" not in web.shop.seen
        chat.decide(True)
        assert "Äpfel" in chat.decide(True)[-1] and "GET /script" in web.shop.seen
        assert "inner.test is 127.0.0.1, which is a loopback" in wire.requests[-3] and not web.ours.seen
        with pytest.raises(BlockingIOError):
            stun.recv(1, socket.MSG_DONTWAIT)
    offered = {tool["function"]["name"] for tool in wire.bodies[1]["tools"]}
    assert {"browser_open", "data_query"} <= offered and offered.isdisjoint({"python_run", "file_write"})
    assert until(lambda: not [*(chat.app.settings.home / "scratch").glob(".unfinished-*")])

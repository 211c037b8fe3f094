"""A person on a real homeserver, through its plain HTTP API."""

import secrets

import httpx2


class Person:
    def __init__(self, homeserver, name):
        self._client = httpx2.Client(base_url=f"{homeserver}/_matrix", timeout=60)
        wish = {"username": f"{name}-{secrets.token_hex(3)}", "password": "x", "auth": {"type": "m.login.dummy"}}
        account = self._call("POST", "/register", wish)
        self.id, self.token = account["user_id"], account["access_token"]
        self._client.headers["authorization"] = f"Bearer {self.token}"

    def room_with(self, *others, **more):
        return self._call("POST", "/createRoom", {"invite": [each.id for each in others]} | more)["room_id"]

    def invite(self, room, other):
        self._call("POST", f"/rooms/{room}/invite", {"user_id": other.id})

    def members(self, room):
        return self._call("GET", f"/rooms/{room}/joined_members")["joined"]

    def send(self, room, content, kind="m.room.message"):
        return self._call("PUT", f"/rooms/{room}/send/{kind}/{secrets.token_hex(8)}", content)["event_id"]

    def say(self, room, text, **more):
        return self.send(room, {"msgtype": "m.text", "body": text} | more)

    def send_file(self, room, name, content, caption=""):
        address = self._client.post("/media/v3/upload", content=content).raise_for_status().json()["content_uri"]
        return self.send(room, {"msgtype": "m.file", "body": caption or name, "filename": name, "url": address})

    def heard(self, room, sender):
        """The contents of its messages, the oldest first."""
        events = self._call("GET", f"/rooms/{room}/messages?dir=f&limit=200")["chunk"]
        return [each["content"] for each in events if (each["sender"], each["type"]) == (sender.id, "m.room.message")]

    def download(self, content):
        return self._client.get(f"/client/v1/media/download/{content['url'][6:]}").raise_for_status().content

    def _call(self, method, path, body=None):
        return self._client.request(method, f"/client/v3{path}", json=body).raise_for_status().json()

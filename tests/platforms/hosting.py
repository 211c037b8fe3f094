"""What the loopback Telegram and WhatsApp share: a server in its own thread, what was seen, and rate limits."""

import asyncio
import threading
import time
from collections import defaultdict

from aiohttp import web


class Rejection(Exception):
    """Ends a request with an error in the platform's format."""

    def __init__(self, status, body):
        self.response = web.json_response(body, status=status)


class Hosted:
    def __init__(self):
        self.violations = []
        self._seen = defaultdict(list)
        self._limits = []
        self._closed_until = {}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def seen_by(self, user_or_group):
        return list(self._seen[user_or_group])

    def limit_rate(self, times, seconds):
        self._limits = [seconds] * times

    def _pause_for(self, room):
        """The seconds of the 429 that a send to this room gets now, or None."""
        if (left := self._closed_until.get(room, 0) - time.monotonic()) > 0.01:
            self.violations.append(f"A send to {room} came {left:.2f} s before a 429's time was up.")
            return left
        if not self._limits:
            return None
        seconds = self._limits.pop()
        self._closed_until[room] = time.monotonic() + seconds
        return seconds

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        async def answer(request):
            try:
                return await self._answer(request)
            except Rejection as rejection:
                return rejection.response

        app = web.Application(client_max_size=128 * 1024**2)
        app.router.add_route("*", "/{path:.*}", answer)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


def units(text):
    return len(text.encode("utf-16-le")) // 2

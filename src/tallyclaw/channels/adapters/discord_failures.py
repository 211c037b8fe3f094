"""What Discord's failures mean to the owner."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from tallyclaw.channels.protocol import RateLimited, Refused, Unreachable

_WRONG_TOKEN = "Discord does not accept DISCORD_BOT_TOKEN. Press Reset Token on the app's Bot page, and copy it again."
_CANNOT_WRITE = "Discord does not let the bot write to this person, who blocked it or shares no server with it."
_LACKS_PERMISSION = "The Discord bot needs to view that channel, send messages, attach files and read its history."
_CAUSES = {
    10003: "The Discord channel is gone.",
    10008: "The message was deleted from Discord.",
    40005: "The file is too large for Discord.",
    50001: _LACKS_PERMISSION,
    50007: _CANNOT_WRITE,
    50013: _LACKS_PERMISSION,
    160002: _LACKS_PERMISSION,
}


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except discord.RateLimited as error:
        raise RateLimited(error.retry_after) from None
    except discord.LoginFailure:
        raise Refused(_WRONG_TOKEN) from None
    except discord.HTTPException as error:
        other = _WRONG_TOKEN if error.status == 401 else f"Discord refused the request ({error.code or error.status})."
        raise Refused(_CAUSES.get(error.code, other)) from None
    except discord.ConnectionClosed as error:
        if error.code == 4004:
            raise Refused(_WRONG_TOKEN) from None
        raise Unreachable(f"Discord closed the connection ({error.code}).") from None
    except (aiohttp.ClientError, ConnectionError, TimeoutError):
        raise Unreachable("Discord cannot be reached. Check the internet connection.") from None


def without_retries() -> aiohttp.TraceConfig:
    """Raises before discord.py sees a response on which it would sleep and try again, which is the outbox's work."""

    async def check(session: aiohttp.ClientSession, context: object, request: aiohttp.TraceRequestEndParams) -> None:
        response = request.response
        if response.status == 429:
            async with response:
                body = await response.json() if response.content_type == "application/json" else {}
            raise RateLimited(float(body.get("retry_after") or response.headers.get("Retry-After", 30)))
        if response.status >= 500:
            response.close()
            raise Unreachable(f"Discord is not working just now ({response.status}).")

    trace = aiohttp.TraceConfig()
    trace.on_request_end.append(check)
    return trace

"""What Slack's failures mean to the owner."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from tallyclaw.channels.protocol import RateLimited, Refused, Unreachable
from tallyclaw.errors import TallyclawError

BOT_TOKEN = "SLACK_BOT_TOKEN. Copy the token that starts with xoxb- from the app's OAuth & Permissions page"
APP_TOKEN = "SLACK_APP_TOKEN. Copy the token that starts with xapp- from the app's Basic Information page"

_WRONG_TOKEN = {
    "account_inactive", "invalid_auth", "not_allowed_token_type", "not_authed", "token_expired", "token_revoked",
}  # fmt: skip
_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}
_CAUSES = {
    "channel_not_found": "The Slack conversation is gone, or the app was removed from it.",
    "not_in_channel": "The Slack app is not in that channel. Add it there with /invite.",
    "is_archived": "That Slack channel is archived.",
    "messages_tab_disabled": "Turn on the Messages Tab on the Slack app's App Home page.",
    "message_not_found": "The message was deleted from Slack.",
    "file_not_found": "The file was deleted from Slack.",
    "file_deleted": "The file was deleted from Slack.",
}


@contextmanager
def explained(token: str = BOT_TOKEN) -> Iterator[None]:
    """The SDK's own words are left out, since they may quote an address that holds a key."""
    try:
        yield
    except SlackApiError as error:
        raise _failure(error.response, token) from None
    except (SlackClientError, aiohttp.ClientError, ConnectionError, TimeoutError):
        raise Unreachable("Slack cannot be reached. Check the internet connection.") from None


def _failure(response: object, token: str) -> TallyclawError:
    if not isinstance(response, AsyncSlackResponse):
        return Unreachable("Slack's answer cannot be read.")
    if response.status_code == 429:
        return RateLimited(float(response.headers.get("Retry-After", 30)))
    body = response.data if isinstance(response.data, dict) else {}
    code = body.get("error")
    if code is None or code in _PASSING:
        return Unreachable(f"Slack is not working just now ({code or response.status_code}).")
    if code in _WRONG_TOKEN:
        return Refused(f"Slack does not accept {token}.")
    if code == "missing_scope":
        return Refused(f"The Slack app lacks the scope {body.get('needed')}. Add it, and install the app again.")
    return Refused(_CAUSES.get(code, f"Slack refused the request ({code})."))

"""Web search, through the owner's SearXNG or else Brave. Their addresses are settings, so they need no guard."""

import html
import re

import httpx2

from tallyclaw.errors import UsageError
from tallyclaw.settings import Settings

BRAVE = "https://api.search.brave.com/res/v1/web/search"
MOST_HITS = 8


def service_of(settings: Settings) -> str | None:
    if address := settings.web.searxng_url:
        return f"{address.rstrip('/').removesuffix('/search')}/search"
    return BRAVE if settings.brave_api_key else None


async def search(words: str, settings: Settings) -> list[str]:
    if not (address := service_of(settings)):
        raise UsageError("No search service is set up. The user can set web.searxng_url or BRAVE_API_KEY.")
    key = None if settings.web.searxng_url else settings.brave_api_key
    name = "Brave" if key else "SearXNG"
    headers = {"x-subscription-token": key.get_secret_value().strip()} if key else {}
    try:
        async with httpx2.AsyncClient(timeout=settings.web.timeout, headers={"accept": "application/json"}) as client:
            reply = await client.get(
                address, params={"q": words} | ({} if key else {"format": "json"}), headers=headers
            )
        if not reply.is_success:
            advice = " Add json to search.formats in its settings." * (reply.status_code == 403 and not key)
            raise UsageError(f"{name} answered {reply.status_code} {reply.reason_phrase}.{advice}")
        hits = (reply.json().get("web", {}) if key else reply.json()).get("results", [])
        return [
            f"{_plain(hit['title'])}\n{hit['url']}\n{_plain(hit.get('description') or hit.get('content') or '')}"
            for hit in hits[:MOST_HITS]
        ]
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UsageError(f"{name} cannot be reached: {type(error).__name__}.") from error
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise UsageError(f"The reply is not what {name} sends. Check its address.") from error


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text))

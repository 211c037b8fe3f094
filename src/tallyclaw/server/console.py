"""The console's files, which hold no data and so need no token."""

from pathlib import Path

from fastapi import FastAPI, Request
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parent / "static"
UNBUILT = "The console is not built. In a checkout, `npm ci && npm run build` in web/ builds it."
_FRAME = """<!doctype html><title>Preview</title>
<iframe sandbox title="Page" style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>
<script nonce="{nonce}">
onmessage = ({ source, data }) => {
  const page = new DOMParser().parseFromString(data, "text/html");
  for (const each of page.querySelectorAll("script, link, meta, base, iframe, object, embed, template")) each.remove();
  for (const each of page.querySelectorAll("a, area")) {
    const place = each.getAttribute("href");
    place?.startsWith("#") ? each.setAttribute("href", "about:srcdoc" + place) : each.removeAttribute("href");
  }
  if (source === parent) document.querySelector("iframe").srcdoc = "<!doctype html>" + page.documentElement.outerHTML;
};
</script>
"""
"""Shows a page that the console hands it, with that page's own styles, but with no script and no network."""
_FRAME_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data:; "
    "font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Each has its hash in its name.
        response.headers["cache-control"] = "max-age=31536000, immutable"
        return response


def is_built() -> bool:
    return (STATIC / "index.html").is_file()


def add_console(api: FastAPI) -> None:
    async def page(request: Request) -> Response:
        if not is_built():
            return Response(UNBUILT, 404, media_type="text/plain")
        return HTMLResponse((STATIC / "index.html").read_text("utf-8").replace("{nonce}", request.scope["nonce"]))

    async def frame(request: Request) -> Response:
        policy = _FRAME_POLICY.format(nonce=request.scope["nonce"])
        return HTMLResponse(
            _FRAME.replace("{nonce}", request.scope["nonce"]), headers={"content-security-policy": policy}
        )

    api.add_route("/", page, ["GET"], include_in_schema=False)
    api.add_route("/frame", frame, ["GET"], include_in_schema=False)
    if is_built():
        api.mount("/assets", _Assets(directory=STATIC / "assets"))

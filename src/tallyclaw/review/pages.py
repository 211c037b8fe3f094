"""What an HTML page says, and what it would have to load."""

import re
from html.parser import HTMLParser

_LOADS = {"src", "srcset", "poster", "data", "background", "href", "xlink:href", "action", "formaction", "ping"}
_IN_A_STYLE = re.compile(
    r"""(?:url\(|image-set\(|@import)\s*['"]?\s*(?!\s|['"]|data:|#|url\()([^'")\s;]+)""", re.IGNORECASE
)
_UNSEEN = ("script", "style", "title", "template")


class Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.title = ""
        self.words: list[str] = []
        self.needs: list[str] = []
        """The addresses, other than links, that it is not whole without."""
        self._inside = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside = tag if tag in _UNSEEN else self._inside
        given = {name: (value or "").strip() for name, value in attrs}
        self.needs += _IN_A_STYLE.findall(given.get("style", ""))
        loaded = (given[name] for name in sorted(_LOADS & given.keys()) if (tag, name) != ("a", "href"))
        self.needs += (each for each in loaded if each and not each.lower().startswith(("data:", "#")))
        if given.get("http-equiv", "").lower() == "refresh":
            self.needs.append(given.get("content", ""))

    def handle_endtag(self, tag: str) -> None:
        self._inside = "" if tag == self._inside else self._inside

    def handle_data(self, data: str) -> None:
        if self._inside == "style":
            self.needs += _IN_A_STYLE.findall(data)
        elif self._inside == "title":
            self.title = self.title or " ".join(data.split())
        elif not self._inside:
            self.words += filter(None, [" ".join(data.split())])

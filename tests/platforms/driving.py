"""For the tests that call the Telegram and WhatsApp adapters directly."""

import asyncio

from hypothesis import strategies as st

from tallyclaw.channels.text import Block, Span, code
from tallyclaw.settings import load_settings

_PIECES = [*"*_~`<>&@-. \n1a中😀", "```", "net_rev", "&amp;", "</pre>", "<b>", "@everyone", "https://a.example/b_c_"]
_texts = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map("".join)
_styles = st.lists(st.sampled_from(["bold", "italic", "strike", "code"]), unique=True, max_size=2)
_prose = st.builds(Block, spans=st.lists(st.builds(Span, text=_texts, styles=_styles), min_size=1, max_size=4))
parts = st.lists(_prose | _texts.map(code), min_size=1, max_size=3).map(tuple)


class Listed(list):
    cursor = ""

    def accept(self, message):
        self.append(message)


class Driver:
    """An adapter that is pointed at a loopback platform, whose coroutines are called as plain functions."""

    def __init__(self, kind, platform, monkeypatch, **environment):
        for name, value in (platform.environment | environment).items():
            monkeypatch.setenv(name, value)
        self.adapter = kind(load_settings())
        self._runner = asyncio.Runner()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self._runner.close()

    def __getattr__(self, name):
        return lambda *arguments, **options: self.run(getattr(self.adapter, name)(*arguments, **options))

    def run(self, work):
        return self._runner.run(asyncio.wait_for(work, 30))

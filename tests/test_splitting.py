"""An answer's way from Markdown to the messages of a chat app."""

import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from platforms import discord, slack, telegram, whatsapp
from platforms.hosting import units

from tallyclaw.channels import tables
from tallyclaw.channels.adapters import discord_markup, slack_markup, whatsapp_markup
from tallyclaw.channels.html import as_html
from tallyclaw.channels.markdown import blocks_of
from tallyclaw.channels.splitting import split
from tallyclaw.channels.tables import Grid
from tallyclaw.channels.text import Block, Span, code, length, plain, prose

PIECES = [*"*_~`<>&@-.  \n\n1a中😀", "```", "net_rev_2025", "a<b & c", "e\u0301", "👩‍👩‍👧", "1,200\xa0✓", "x" * 70]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join)
styles = st.lists(st.sampled_from(["bold", "italic", "strike", "code"]), unique=True, max_size=2)
paragraphs = st.builds(Block, spans=st.lists(st.builds(Span, text=texts, styles=styles), min_size=1, max_size=3))
messages = st.lists(paragraphs | texts.map(code), min_size=1, max_size=4)
MARKUPS = {
    "telegram": (as_html, lambda markup: telegram.parsed(markup)[0]),
    "whatsapp": (whatsapp_markup.as_markup, whatsapp.shown),
    "slack": (slack_markup.as_blocks, lambda blocks: slack.shown(blocks)[0]),
    "discord": (discord_markup.as_markdown, discord.shown),
}


def visible(text):
    return re.sub(r"[\s\u200b\u200c\u2060]", "", text)


def styled_letters(blocks):
    spans = ((span, block.is_code) for block in blocks for span in block.spans)
    return [(letter, span.styles, is_code) for span, is_code in spans for letter in span.text if not letter.isspace()]


@pytest.mark.parametrize("platform", MARKUPS)
@given(blocks=messages, limit=st.integers(200, 500))
def test_splitting_loses_nothing_and_leaves_each_part_valid(platform, blocks, limit):
    written, shown = MARKUPS[platform]
    size = whatsapp_markup.most_length if platform == "whatsapp" else lambda part: length(str(written(part)))
    parts = split(blocks, size, limit)
    assert styled_letters(block for part in parts for block in part) == styled_letters(blocks)
    for part in parts:
        assert plain(part).strip()
        assert units(str(written(part))) <= limit
        assert visible(shown(written(part))) == visible(plain(part))


def cut(*blocks, limit):
    return [plain(part) for part in split(blocks, lambda part: length(plain(part)), limit)]


def test_a_cut_falls_at_a_line_then_a_sentence_then_a_word_and_never_inside_a_letter():
    assert cut(code("the first line\n  the second line"), limit=20) == ["the first line", "  the second line"]
    assert cut(prose("One two three. Four five six"), limit=22) == ["One two three.", "Four five six"]
    assert cut(prose("The sum is 1,200\xa0✓ now"), limit=17) == ["The sum is", "1,200\xa0✓ now"]
    assert cut(prose("e\u0301" * 4), limit=5) == ["e\u0301" * 2] * 2


def test_a_block_that_fits_one_message_is_not_cut():
    assert cut(prose("Before it"), code("a = 1\nb = 2\nc = 3"), limit=20) == ["Before it", "a = 1\nb = 2\nc = 3"]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("# Sales\n\n**Up** in *May*, `a<b`", "<b>Sales</b>\n\n<b>Up</b> in <i>May</i>, <code>a&lt;b</code>"),
        ("net_rev_2025 is 2*3*4 & <b>not</b>", "net_rev_2025 is 2*3*4 &amp; &lt;b&gt;not&lt;/b&gt;"),
        ("- one\n  - two\n- three\n\n7. seven\n9. nine", "• one\n    • two\n• three\n\n7. seven\n9. nine"),
        ("> said\n> twice", "▎said\n▎twice"),
        ("[here](https://a.example) <https://b.example>", "here (https://a.example) https://b.example"),
        ("1. Run\n   ```\n   a < b\n   ```", "1. Run\n\n<pre>a &lt; b</pre>"),
    ],
)
def test_markdown_keeps_its_meaning_and_text_stays_text(markdown, html):
    assert as_html(blocks_of(markdown)) == html


@given(st.lists(st.sampled_from([*"*_`>#-|[]()!\n\n ", "```", "1. ", "    ", "word", "中"]), max_size=30).map("".join))
def test_no_markdown_loses_a_letter_outside_a_table_or_a_fence_line(markdown):
    blocks = blocks_of(markdown)
    if "```" not in markdown and not any(isinstance(block, Grid) for block in blocks):
        assert plain(blocks).count("word") >= markdown.count("word")


def test_a_narrow_table_is_aligned_text_with_its_marks():
    [grid] = blocks_of("| City | Sum |\n|---|--:|\n| 北京 | 1,200\xa0✓ |\n| **Oslo** | 34\xa0⚠ |")
    assert grid.is_narrow
    assert tables.as_text(grid).text == "City      Sum\n────  ───────\n北京  1,200\xa0✓\nOslo     34\xa0⚠"


def test_a_wide_table_is_a_picture_and_a_file_in_which_no_cell_is_a_formula(tmp_path):
    grid = Grid(["Customer #[x]", "Note", "Sum"], [["=1+1", "$x$ " * 30, "-1,200\xa0✓"], ["北京", "", "34\xa0⚠"]])
    assert not grid.is_narrow
    tables.draw(grid, tmp_path / "table.png", 2)
    tables.save(grid, tmp_path / "table.csv")
    assert Image.open(tmp_path / "table.png").width > 800
    rows = [*csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())]
    assert rows[1:] == [["'=1+1", "$x$ " * 30, "-1,200"], ["北京", "", "34\xa0⚠"]]

"""What `tallyclaw --help` prints, kept ready because importing Typer is slow. A test compares it with Typer's."""

OVERVIEW = """\
"""

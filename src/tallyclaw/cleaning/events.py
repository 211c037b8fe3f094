"""What a chat remembers of a cleaning."""

from tallyclaw.store.events import Event


class TableCleaned(Event):
    """Further steps start from the original, so that one recipe and one log cover them all."""

    kind = "table_cleaned"
    original: str
    """The name of the table that was cleaned."""
    recipe: str
    location: str
    """Of the Parquet file that queries read."""

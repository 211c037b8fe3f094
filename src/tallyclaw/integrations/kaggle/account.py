"""The way in to Kaggle, which imports its client only now."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from tallyclaw.errors import UsageError
from tallyclaw.extras import advice_for
from tallyclaw.integrations.kaggle.credentials import find_credentials
from tallyclaw.settings import Settings

if TYPE_CHECKING:
    from tallyclaw.integrations.kaggle.client import Kaggle


@contextmanager
def signed_in(settings: Settings) -> Iterator["Kaggle"]:
    if (credentials := find_credentials(settings)) is None:
        raise UsageError(
            "Kaggle needs credentials. Make a token at https://www.kaggle.com/settings, and set KAGGLE_API_TOKEN. "
            "KAGGLE_USERNAME with KAGGLE_KEY works too, and so does ~/.kaggle/kaggle.json."
        )
    if find_spec("kagglesdk") is None:
        raise UsageError(f"Kaggle needs its client. {advice_for('kaggle')}.")
    from tallyclaw.integrations.kaggle.client import Kaggle
    from tallyclaw.integrations.kaggle.connection import Connection

    with closing(Connection(settings.kaggle.api_url, credentials)) as connection:
        yield Kaggle(connection)

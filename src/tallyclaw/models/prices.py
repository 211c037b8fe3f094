"""What tokens cost, by the providers' published prices."""

from tallyclaw.models.names import ModelName

_PRICED_AS = {"anthropic": "anthropic", "openai": "openai", "gemini": "google"}


def price_of(model: ModelName, **tokens: int) -> float | None:
    """In dollars, or None for a model whose price is not known. `tokens` are named as genai-prices names them."""
    from genai_prices import Usage, calc_price

    try:
        return float(calc_price(Usage(**tokens), model.name, provider_id=_PRICED_AS.get(model.provider)).total_price)
    except (LookupError, ValueError):
        return None

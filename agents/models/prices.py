"""What a call costs."""

import os

from swarmdesk.agents.models.settings import Model

MILLION = 1_000_000


def dollars(model: Model, read: int, written: int) -> float | None:
    """By the model's settings, or else by the list of whoever serves it. None if neither says."""
    if model.input_price is not None and model.output_price is not None:
        return (read * model.input_price + written * model.output_price) / MILLION
    from genai_prices import Usage, calc_price  # the list ships with it, and is never fetched

    usage, name = Usage(input_tokens=read, output_tokens=written), model.name or ""
    try:
        if url := model.url or os.environ.get(f"{model.provider.upper()}_BASE_URL"):
            return float(calc_price(usage, name, provider_api_url=url).total_price)
        return float(calc_price(usage, name, provider_id=model.provider).total_price)
    except LookupError:
        return None

"""What a call costs."""

from swarmdesk.agents.models.settings import Model

MILLION = 1_000_000


def dollars(model: Model, read: int, written: int) -> float | None:
    """By the model's own settings, or else by its provider's list. None where neither says."""
    if model.input_price is not None and model.output_price is not None:
        return (read * model.input_price + written * model.output_price) / MILLION
    from genai_prices import Usage, calc_price  # the list ships with it, and is never fetched

    try:
        usage = Usage(input_tokens=read, output_tokens=written)
        return float(calc_price(usage, model.name or "", provider_id=model.provider).total_price)
    except LookupError:
        return None

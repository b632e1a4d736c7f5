"""When a result is more than luck. The terminal and the report judge by this one rule."""

from typing import Literal

FEW_EVENTS = 10
BASELINES = {
    "cash": "Hold cash",
    "random": "Bet at random",
    "favourite": "Buy the favourite",
    "sharpen": "Sharpen the price",
    "momentum": "Follow momentum",
    "crowd": "Follow the crowd",
}

Reading = Literal["better", "worse", "luck", "few"]


def reading(interval: tuple[float, float], events: int) -> Reading:
    low, high = interval
    if events < FEW_EVENTS:
        return "few"
    return "better" if low > 0 else "worse" if high < 0 else "luck"

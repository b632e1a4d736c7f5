"""Cash, shares and prices are integers in millionths, so that sums are exact."""

from decimal import Decimal

Micros = int
ONE = 1_000_000  # a dollar, a share, or the price of a sure thing


def micros(amount: Decimal | str | float) -> Micros:
    """Through Decimal, because `int(0.29 * 100)` is 28."""
    return round(Decimal(str(amount)) * ONE)


def units(amount: Micros) -> float:
    """Dollars, shares or a probability, for display and for beliefs."""
    return amount / ONE


def divide_up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def exact(amount: Micros) -> str:
    """As a decimal that reads back the same."""
    return f"{Decimal(int(amount)) / ONE:f}"

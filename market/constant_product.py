"""The algebra of a constant-product pool.

The pool holds `own` of the token being traded and `rest` of the other, and its price is
rest / (own + rest). Every rounding favours the pool, so its product never falls.
"""

from math import isqrt

from swarmdesk.market.money import ONE, Micros, divide_up


def price(own: Micros, rest: Micros) -> Micros:
    return (2 * ONE * rest + own + rest) // (2 * (own + rest))


def cost_to_buy(own: Micros, rest: Micros, shares: Micros) -> Micros:
    """The cost a mints a pairs, and solves (own + a − shares) × (rest + a) = own × rest."""
    middle = own + rest - shares
    return divide_up(_root_up(middle * middle + 4 * shares * rest) - middle, 2)


def proceeds_of_sale(own: Micros, rest: Micros, shares: Micros) -> Micros:
    """The return r merges r pairs, and solves (own + shares − r) × (rest − r) = own × rest."""
    middle = own + rest + shares
    return (middle - _root_up(middle * middle - 4 * shares * rest)) // 2


def shares_to_reach(own: Micros, rest: Micros, target: Micros) -> Micros:
    """The purchase that lifts the price to `target`, or 0 if it is there already."""
    product = own * rest
    own_after = _root_up(divide_up(product * (ONE - target), target))
    rest_after = isqrt(product * target // (ONE - target))
    # Two millionths short, so that the rounded-up cost still averages within the target.
    return max(0, (rest_after - rest) + (own - own_after) - 2)


def _root_up(square: int) -> int:
    return isqrt(square - 1) + 1 if square else 0

"""What a simulated venue had on offer at each tick, before the strategy's own orders met it.

A replayed venue needs no such record: its offers follow from the quotes and the settings.
"""

import json

from swarmdesk.engine.store import reader, tables
from swarmdesk.engine.store.tables import RunRow
from swarmdesk.market import depth
from swarmdesk.market.markets import Quote
from swarmdesk.market.money import ONE, micros


def read_offers(run: RunRow) -> list[Quote]:
    return [*_at_decisions(run), *reader.items(Quote, tables.LiquidityRow, run)]


def _at_decisions(run: RunRow) -> list[Quote]:
    """Format 0001 kept them for the desk's decisions, as a pool's reserves or a book's levels."""
    stored = {row.decision_id: row.offers_json for row in reader.rows(tables.OffersRow, run)}
    quotes = []
    for decision in reader.rows(tables.DecisionRow, run) if stored else ():
        if decision.decision_id in stored:
            offers, price = json.loads(stored[decision.decision_id]), micros(decision.price)
            if reserves := offers.get("reserves"):
                book = depth.spell_pool(reserves["yes"], reserves["no"])
            else:
                bids = ((ONE - no, shares) for no, shares in offers["levels"]["no"])
                book = depth.book_of(
                    depth.spell_side(bids), depth.spell_side(offers["levels"]["yes"])
                )
            bid, ask = ONE - depth.offers(book, "no").best, depth.offers(book, "yes").best
            quotes.append(Quote(decision.market_id, decision.time, price, bid, ask, book=book))
    return quotes

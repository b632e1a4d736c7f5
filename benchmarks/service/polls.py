"""What one slot of a live schedule costs once its pack holds many polls.

python benchmarks/service/polls.py --polls 2000 --markets 10
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmdesk import engine
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import HOUR, iso
from swarmdesk.engine.packs.layout import POLLS
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.poll import poll
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.schedules import slots
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.schedules.work import work_slot
from swarmdesk.market.polymarket.books import LEVELS_KEPT, quote_of
from swarmdesk.market.polymarket.listings import listing_of
from swarmdesk.market.polymarket.replies import Book, GammaMarket

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from fake_polymarket import FakePolymarket, book, serving, token  # type: ignore[import-not-found]


def full_book(size: int) -> dict[str, object]:
    bids, asks = (
        [((40 + way * level) / 100, size + level + 0.25) for level in range(1, LEVELS_KEPT + 1)]
        for way in (-1, 1)
    )
    return dict(book(bids, asks))


def write_polls(folder: Path, venue: FakePolymarket, polls: int) -> None:
    listings = (listing_of(GammaMarket.model_validate(each)) for each in venue.markets.values())
    markets = tuple(listing.market for listing in listings if listing)
    now = int(time.time())
    times = range(now - polls * HOUR, now, HOUR)
    books = (Book.model_validate(full_book(1_000 + number)) for number in range(polls))
    quotes = tuple(
        quote
        for moment, levels in zip(times, books, strict=True)
        for market in markets
        if (quote := quote_of(levels, market.market_id, moment))
    )
    write_pack(Pack(markets, quotes), folder)
    write_table(folder / POLLS.file, POLLS.columns, ((iso(each), len(markets)) for each in times))


def slot_seconds() -> float:
    schedule, started = find_schedule("live"), time.process_time()
    slot = slots.claim_slot(schedule, schedule.due_from + HOUR)
    assert slot
    work_slot(find_schedule("live"), slot)
    slots.end_slot(slot, "")
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polls", type=int, default=2_000)
    parser.add_argument("--markets", type=int, default=10)
    options, venue = parser.parse_args(), FakePolymarket()
    for number in range(1, options.markets + 1):
        venue.add(number)
        venue.books[token(number)] = full_book(1_000)
    with TemporaryDirectory() as home, serving(venue) as addresses:
        os.environ.update(addresses, SWARMDESK_HOME=home)
        pack, watch = Path(home, "pack"), list(venue.markets)
        write_polls(pack, venue, options.polls)
        size = sum(path.stat().st_size for path in pack.glob("*.csv"))
        print(f"{options.polls:,} polls of {options.markets} markets: {size / 1e6:.1f} MB")
        started = time.process_time()
        poll(pack, watch, int(time.time()) - 1)
        print(f"A poll alone: {time.process_time() - started:.1f} s of CPU", flush=True)
        engine.add_schedule("live", every="1h", watch=watch, pack=pack, agents=20)
        print(f"A slot that replays them all: {slot_seconds():.1f} s", flush=True)
        print(f"The next slot: {slot_seconds():.1f} s")


if __name__ == "__main__":
    main()

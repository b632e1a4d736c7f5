"""What one slot of a live schedule costs after few polls and after many.

python benchmarks/service/polls.py --polls 20 2000 --markets 10

Slots are an hour apart on a made-up clock, and run in a process apart from the fake venue.
The wait for the next whole second and the pauses between requests are left out.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TypeVar
from unittest.mock import patch

from sqlalchemy import insert

from swarmdesk import engine
from swarmdesk.core.database import database
from swarmdesk.core.tables import write_table
from swarmdesk.core.times import HOUR, iso
from swarmdesk.engine.packs.layout import POLLS
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.engine.schedules import slots, work
from swarmdesk.engine.schedules.registry import find_schedule
from swarmdesk.engine.schedules.tables import SlotRow
from swarmdesk.market.polymarket.books import LEVELS_KEPT, quote_of
from swarmdesk.market.polymarket.client import SPACING
from swarmdesk.market.polymarket.listings import listing_of
from swarmdesk.market.polymarket.replies import Book, GammaMarket

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from fake_polymarket import FakePolymarket, book, serving, token  # type: ignore[import-not-found]

REPEATS = 9
Result = TypeVar("Result")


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


def work_slots(count: int) -> list[tuple[float, float]]:
    """The CPU and wall seconds of each."""
    costs = []
    for _ in range(count):
        cpu, wall = time.process_time(), time.perf_counter()
        schedule = find_schedule("live")
        slot = slots.claim_slot(schedule, schedule.due_from + HOUR - 1)
        assert slot
        clock = SimpleNamespace(time=lambda due=slot.due: due, sleep=lambda seconds: None)
        with patch.object(work, "time", clock), patch.dict(SPACING, dict.fromkeys(SPACING, 0)):
            work.work_slot(find_schedule("live"), slot)
        slots.end_slot(slot, "")
        costs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return costs


def catch_up(pack: Path, watch: list[str], polls: int) -> None:
    """Play the polls, and record a slot for each, so that later slots have old ticks to thin."""
    engine.add_schedule("live", every="1h", watch=watch, pack=pack, agents=20)
    work_slots(1)
    (last,) = slots.slot_rows()
    rows = [
        last.model_dump() | {"due": last.due - back * HOUR, "ticks": polls + 1 - back}
        for back in range(1, polls + 1)
    ]
    with database().begin() as connection:
        connection.execute(insert(SlotRow), rows)
    work_slots(1)


def in_new_process(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(venue: FakePolymarket, polls: int) -> dict[str, list[tuple[float, float]]]:
    with TemporaryDirectory() as home:
        os.environ["SWARMDESK_HOME"], pack = home, Path(home, "pack")
        write_polls(pack, venue, polls)
        in_new_process(catch_up, pack, list(venue.markets), polls)
        return {
            "in a service": in_new_process(work_slots, 1 + REPEATS)[1:],
            "in a new process": [in_new_process(work_slots, 1)[0] for _ in range(3)],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polls", type=int, nargs="+", default=[20, 2_000])
    parser.add_argument("--markets", type=int, default=10)
    options, venue = parser.parse_args(), FakePolymarket()
    for number in range(1, options.markets + 1):
        venue.add(number)
        venue.books[token(number)] = full_book(1_000)
    first: dict[str, float] = {}
    with serving(venue) as addresses:
        os.environ.update(addresses)
        for polls in options.polls:
            for where, costs in measure(venue, polls).items():
                cpu, wall = map(median, zip(*costs, strict=True))
                print(
                    f"After {polls:,} polls, {where}: {cpu * 1000:,.0f} ms of CPU "
                    f"({cpu / first.setdefault(where, cpu):.2f}x), {wall * 1000:,.0f} ms in all",
                    flush=True,
                )


if __name__ == "__main__":
    main()

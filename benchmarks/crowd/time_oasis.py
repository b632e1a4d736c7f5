"""Times OASIS, in its own environment: `time_oasis.py AGENTS WARM_UP ROUNDS`.

It gets every advantage that needs no change to its code; README.md lists them.
"""

import asyncio
import gc
import sqlite3
import sys
import time
from importlib.metadata import version
from typing import Any

from measurement import FEED, Measurement, emit, peak_bytes
from oasis import Platform  # type: ignore[import-not-found]

POSTING_EVERY = 10  # one agent in ten posts, about as many as in swarmdesk's default crowd
TEXT = "I think this market is priced too low."


def checked(reply: dict[str, Any]) -> dict[str, Any]:
    """OASIS returns its errors, and a failed action would pass for a fast one."""
    if not reply["success"]:
        raise RuntimeError(f"OASIS refused an action: {reply}")
    return reply


async def open_platform(agents: int) -> Platform:
    platform = Platform(
        ":memory:", recsys_type="reddit", refresh_rec_post_count=FEED, max_rec_post_len=FEED
    )
    for agent in range(agents):
        checked(await platform.sign_up(agent, (f"user{agent}", f"User {agent}", "")))
    for post in range(FEED):
        checked(await platform.create_post(post % agents, TEXT))
    return platform


async def take_round(platform: Platform, agents: int, voted: set[tuple[int, int]]) -> int:
    """Rank the posts, as `OasisEnv.step` does; then all read and act. Returns the posts read."""
    await platform.update_rec_table()
    read = 0
    for agent in range(agents):
        feed = [post["post_id"] for post in checked(await platform.refresh(agent))["posts"]]
        if len(set(feed)) != FEED:
            raise RuntimeError(f"OASIS showed agent {agent} {len(set(feed))} posts, not {FEED}")
        read += len(feed)
        post = feed[agent % FEED]
        if agent % POSTING_EVERY == 0 or (agent, post) in voted:
            checked(await platform.create_post(agent, TEXT))
        else:
            # A vote scans its whole table for a repeat, so two tables are faster than one.
            vote = platform.like_post if agent % 2 else platform.dislike_post
            checked(await vote(agent, post))
            voted.add((agent, post))
    return read


async def measure(agents: int, warm_up: int, rounds: int) -> list[Measurement]:
    """The same rounds as ours, and then its fastest alone: it slows down as its tables grow."""
    platform = await open_platform(agents)
    gc.freeze()  # the garbage collector is set as swarmdesk sets it
    gc.set_threshold(200_000)
    voted: set[tuple[int, int]] = set()
    timings = []
    for _ in range(warm_up + rounds):
        started, cpu_started = time.perf_counter(), time.process_time()
        read = await take_round(platform, agents, voted)
        timings.append((time.perf_counter() - started, time.process_time() - cpu_started, read))
    counted = {"OASIS": timings[warm_up:], "OASIS, fastest round": [min(timings)]}
    return [
        Measurement(
            system=name,
            versions=f"camel-oasis {version('camel-oasis')}, Python {sys.version.split()[0]}, "
            f"SQLite {sqlite3.sqlite_version}",
            threads=1,
            agents=agents,
            rounds=len(each),
            agent_rounds=agents * len(each),
            posts_read=sum(read for _, _, read in each),
            seconds=sum(seconds for seconds, _, _ in each),
            cpu_seconds=sum(cpu_seconds for _, cpu_seconds, _ in each),
            peak_bytes=peak_bytes(),
        )
        for name, each in counted.items()
    ]


if __name__ == "__main__":
    emit(asyncio.run(measure(*map(int, sys.argv[1:]))))

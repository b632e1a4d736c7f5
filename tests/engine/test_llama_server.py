"""Against a real server. `.ci/llama FOLDER` makes the folder that LLAMA_FOLDER names.
So small a model proves the plumbing, and nothing about forecasting."""

import os
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import httpx
import pytest
from builders import T0, one_market
from tenacity import Retrying, stop_after_delay, wait_fixed

from swarmdesk import engine
from swarmdesk.core.times import DAY
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.market.markets import Resolution, Signal
from swarmdesk.market.money import ONE

pytestmark = [
    pytest.mark.further,
    pytest.mark.skipif("LLAMA_FOLDER" not in os.environ, reason="LLAMA_FOLDER is not set"),
]


@contextmanager
def llama_server(log):
    folder = Path(os.environ["LLAMA_FOLDER"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "--model": folder / "model.gguf",
        "--host": "127.0.0.1",
        "--port": port,
        "--ctx-size": 4096,
        "--parallel": 1,
        "--threads": 1,
        # conda-forge's build has no instructions for half floats, and converts them slowly.
        "--flash-attn": "off",
        "--cache-type-k": "f32",
        "--cache-type-v": "f32",
    }
    command = [folder / "bin" / "llama-server", *map(str, chain(*options.items()))]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            for attempt in Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.2)):
                with attempt:
                    httpx.get(f"http://127.0.0.1:{port}/health").raise_for_status()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_whole_debate_and_a_reflection_are_held_and_then_replayed_offline(tmp_path):
    signals = (Signal("m", T0, "survey", 0.85), Signal("m", T0, "engineer", 0.7))
    pack = replace(
        one_market([0.5], signals=signals), resolutions=(Resolution("m", T0 + DAY, ONE),)
    )
    write_pack(pack, tmp_path / "pack")
    with llama_server(tmp_path / "server.log") as url:
        # As manager, this model repeats the price, and leaves the risk seats no edge to size.
        settings = {
            "llm.name": "smollm2",
            "llm.url": url,
            "llm.roles": "bull,bear,risk,reflector",
            "llm.timeout": 600,
            "spending.concurrency": 1,
            "debate.rounds": 1,
            "desk.min_edge": 0,
            "venue.spread": 0,
        }
        held = engine.backtest(tmp_path / "pack", agents=5, overrides=settings)

    decision = engine.explain()
    spoken = [turn for turn in (*decision.debate, *decision.risk_debate) if not turn.failure]
    seats = {turn.seat for turn in spoken if turn.model == "smollm2"}
    assert seats == {"bull", "bear", "aggressive", "conservative", "neutral"}
    assert any("smollm2 reflects: " in each.lesson for each in engine.list_lessons(run="last"))
    assert held.llm.calls > sum(bool(turn.model) for turn in spoken)  # the rest are reflections

    replay = settings | {"llm.replay": held.run_id}
    again = engine.backtest(tmp_path / "pack", agents=5, overrides=replay)
    assert (again.digest, again.llm.calls) == (held.digest, 0)
    assert engine.explain().debate == decision.debate

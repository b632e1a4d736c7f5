"""The library leaves the process that calls it as it found it."""

import csv
import json
import os
import subprocess
import sys
import uuid
from importlib.util import find_spec

import pytest

from swarmdesk.core import host
from swarmdesk.core.tables import read_table

HOST = """
import csv, gc, json, logging, os, signal, sys, threading, warnings

# What these do when they are imported is their own affair.
import chromadb, huggingface_hub, matplotlib, numba, numpy, polars, sentence_transformers, torch
import transformers

def in_a_new_thread(work):
    found = []
    thread = threading.Thread(target=lambda: found.append(work()))
    thread.start()
    thread.join()
    return found[0]

def state():
    loggers = ["", "swarmdesk", "transformers", "huggingface_hub", "apscheduler", "pypdf"]
    return {
        "collector": [gc.get_freeze_count(), gc.get_threshold(), gc.isenabled()],
        "path": list(sys.path),
        "folder": os.getcwd(),
        "environment": dict(os.environ),
        "csv": csv.field_size_limit(),
        "loggers": [(log.level, len(log.handlers)) for log in map(logging.getLogger, loggers)],
        "bars": transformers.utils.logging.is_progress_bar_enabled(),
        "hub bars": huggingface_hub.utils.are_progress_bars_disabled(),
        "hub telemetry": huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY,
        "torch": [torch.get_num_threads(), in_a_new_thread(torch.get_num_threads)],
        "matplotlib": repr(dict.items(matplotlib.rcParams)),
        "numba": numba.config.CACHE_DIR,
        "numpy": [numpy.geterr(), numpy.random.get_state()[1].tolist()],
        "warnings": [repr(each) for each in warnings.filters if each[2].__module__ == "builtins"],
        "signals": [repr(signal.getsignal(each)) for each in (signal.SIGINT, signal.SIGTERM)],
        "own Chroma client": own.count_collections(),
    }

own = chromadb.PersistentClient("own", chromadb.Settings(anonymized_telemetry=False))
torch.set_num_threads(3)
before = state()

from swarmdesk import engine

engine.simulate(agents=20, ticks=3, overrides={"desk.analysts": "my_desk:mine"})
assert engine.backtest("pack", agents=20).lessons
assert engine.search_lessons("rain")
print(json.dumps([before, state()]))
"""


@pytest.mark.further
@pytest.mark.skipif(not find_spec("torch"), reason="the host that it plays uses torch")
def test_the_python_api_changes_no_process_wide_state(tmp_path):
    (tmp_path / "my_desk.py").write_text("mine = lambda view: [('Up.', 0.6)]\n")
    (pack := tmp_path / "pack").mkdir()
    question = f"Will it rain in {uuid.uuid4()}?"  # not in the cache, so the model has to run
    (pack / "markets.csv").write_text(
        f"market_id,question,resolved_at,outcome\nrain,{question},2026-01-17,yes\n"
    )
    (pack / "prices.csv").write_text(
        "market_id,time,price\nrain,2026-01-14,0.40\nrain,2026-01-15,0.55\n"
    )
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    done = subprocess.run(
        [sys.executable, "-P", "-c", HOST],
        cwd=tmp_path,
        env=environment | {"ORT_DISABLE_TELEMETRY": "true"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    before, after = json.loads(done.stdout)
    assert [name for name in before if before[name] != after[name]] == []


def test_a_long_cell_is_read_whatever_the_hosts_own_limit(tmp_path):
    (path := tmp_path / "posts.csv").write_text(f'author,text\nann,"{"x" * 200_000}"\n')
    usual = csv.field_size_limit(3)
    try:
        assert len(read_table(path, ["author", "text"]).cells["text"][0]) == 200_000
        assert csv.field_size_limit() == 3
    finally:
        csv.field_size_limit(usual)


def test_a_change_lasts_until_its_last_user_leaves_even_by_an_error(monkeypatch):
    monkeypatch.setenv("SWITCH", "the host's")
    first = host.variable("SWITCH", "ours")
    first.__enter__()
    with pytest.raises(KeyError), host.variable("SWITCH", "ours"):
        first.__exit__(None, None, None)
        assert os.environ["SWITCH"] == "ours"
        raise KeyError
    assert os.environ["SWITCH"] == "the host's"


def test_our_downloads_carry_no_telemetry_though_the_host_allows_it(monkeypatch, tmp_path):
    import huggingface_hub.constants

    from swarmdesk.core import encoders, folders

    off = []
    monkeypatch.setattr(folders, "cache", lambda: tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_download",
        lambda *names, **rest: off.append(huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY),
    )
    encoders.fetch()
    assert off == [True, True]
    assert not huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY

"""The CPU time of one rule-based decision under each protocol: brief, debates, sizing and order."""

import argparse
import time
from unittest.mock import patch

from swarmdesk.agents.desk.protocols import PROTOCOLS
from swarmdesk.agents.desk.strategy import Session
from swarmdesk.engine.config.layers import combine, override_layer, scenario_layers
from swarmdesk.engine.state import new_run
from swarmdesk.engine.store.transcripts import pack_decision
from swarmdesk.engine.tick import tick
from swarmdesk.engine.worlds.simulated import simulated_world


def measure(protocol: str, ticks: int) -> str:
    chosen = {"debate.protocol": protocol, "run.ticks": ticks, "crowd.agents": 200}
    settings = combine([*scenario_layers("default"), override_layer(chosen)])
    run = new_run("benchmark", 0, settings, simulated_world(0, settings))
    convene, seconds = Session.trade, []

    def timed(*arguments) -> None:
        started = time.thread_time()
        convene(*arguments)
        seconds.append(time.thread_time() - started)

    with patch.object(Session, "trade", timed):
        decisions = [each for _ in range(ticks) for each in tick(run).decisions]
    count = len(decisions)
    turns = sum(len(each.turns) for each in decisions) / count
    stored = sum(len(pack_decision(each)) for each in decisions) / count
    cost = 1000 * sum(seconds) / count
    return f"{protocol:<11}{count:>10,}{cost:>9.2f}{turns:>8.1f}{stored / 1000:>11.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocols", nargs="*", default=list(PROTOCOLS))
    parser.add_argument("--ticks", type=int, default=120)
    given = parser.parse_args()
    measure("bull-bear", 45)  # loads the kernels and the embeddings
    print("Protocol    Decisions   CPU ms   Turns  Stored kB")
    for name in given.protocols:
        print(measure(name, given.ticks), flush=True)

"""A what-if's summary, for reading."""

from typing import TYPE_CHECKING

from swarmdesk.cli.output import say, table

if TYPE_CHECKING:
    from swarmdesk.engine.analysis.outlook import Band, Outlook

ROWS = 6


def print_outlook(outlook: "Outlook") -> None:
    say(f"{outlook.caveat}\n")
    say(outlook.question, "bold")
    if not outlook.path:
        return
    last, count = outlook.path[-1], len(outlook.seeds)
    over = f"over {count} seeds (median, lowest to highest)" if count > 1 else "on one seed"
    say(
        f"From {100 * outlook.opening_price:.0f}¢, the price ended at {_band(last.price, '¢')} "
        f"and opinion at {_band(last.opinion, '%')}, {over}.\n",
        "bold",
    )
    ticks = sorted({round(row * (len(outlook.path) - 1) / (ROWS - 1)) for row in range(ROWS)})
    table(
        ("After tick", "Price", "Opinion (mean chance of YES)"),
        [
            (tick + 1, _band(outlook.path[tick].price, "¢"), _band(outlook.path[tick].opinion, "%"))
            for tick in ticks
        ],
    )
    if count == 1:
        say("\nOne seed gives no range: run it with --seeds 8.")
    say()


def _band(band: "Band | None", unit: str) -> str:
    if band is None:
        return "none"
    spread = f" ({100 * band.low:.0f} to {100 * band.high:.0f})" if band.low < band.high else ""
    return f"{100 * band.median:.0f}{unit}{spread}"

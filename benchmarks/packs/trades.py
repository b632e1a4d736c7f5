"""The time and memory that importing a saved dump of Polymarket's trades takes, beside Polars.

    python benchmarks/packs/trades.py [--trades 5000000] [--wallets 500000]

The dump has the API's columns and its lengths of ids, newest first, in 2,000 markets.
"""

import argparse
import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from usage import SWARMDESK, measure

MARKETS = 2_000
PARSE = "import polars, sys; polars.read_csv(sys.argv[1], schema_overrides={'asset': str})"
HEADER = (
    "proxyWallet,side,asset,conditionId,size,price,timestamp,title,slug,eventSlug,outcome,"
    "outcomeIndex,name,transactionHash\n"
)


def write_dump(path: Path, trades: int, wallets: int) -> None:
    luck = random.Random(0)
    addresses = [f"0x{luck.getrandbits(160):040x}" for _ in range(wallets)]
    markets = [(f"0x{luck.getrandbits(256):064x}", luck.getrandbits(255)) for _ in range(MARKETS)]
    with path.open("w") as file:
        file.write(HEADER)
        for number in range(trades):
            who, at, no = luck.randrange(wallets), luck.randrange(MARKETS), luck.getrandbits(1)
            condition, token = markets[at]
            file.write(
                f"{addresses[who]},{luck.choice(('BUY', 'SELL'))},{token + no},{condition},"
                f"{luck.lognormvariate(3, 2):.6f},{luck.randrange(1, 1_000) / 1_000},"
                f'{1_780_000_000 - number},"Will ferry {at} sail on March 1, 2026?",ferry-{at},'
                f"ferries-{at // 5},{('Yes', 'No')[no]},{no},name{who},"
                f"0x{luck.getrandbits(256):064x}\n"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trades", type=int, default=5_000_000)
    parser.add_argument("--wallets", type=int, default=500_000)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        dump, pack = Path(scratch, "trades.csv"), Path(scratch, "pack")
        write_dump(dump, options.trades, options.wallets)
        print(f"The dump is {dump.stat().st_size / 1e6:,.0f} MB.", flush=True)
        print(f"polars.read_csv alone: {measure(sys.executable, '-c', PARSE, dump)}", flush=True)
        for name in ("import", "the same again"):
            used = measure(*SWARMDESK, "import", dump, "--out", pack, "--json")
            print(f"{name}: {used}; {json.loads(used.output)['trades']:,} trades added", flush=True)


if __name__ == "__main__":
    main()

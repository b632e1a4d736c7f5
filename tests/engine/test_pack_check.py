from dataclasses import replace

import pytest
from builders import T0, one_market

from swarmdesk.core.times import DAY, HOUR
from swarmdesk.engine.packs.check import check_pack
from swarmdesk.engine.packs.pack import Pack
from swarmdesk.engine.packs.writer import write_pack
from swarmdesk.feeds.posts import Post
from swarmdesk.market.markets import Market, Quote, Resolution, Signal
from swarmdesk.market.money import ONE

END = (Resolution("m", T0 + 20 * DAY, ONE),)
POST = Post(T0 + HOUR, "reddit", "ann", "It will open", likes=3, market_id="m")
MOVING = [0.4 + day / 100 for day in range(20)]
SOUND = one_market(MOVING, resolutions=END, posts=(POST,))
OTHER = Market("n", "Another?", closes_at=T0)


def with_post(**changes):
    return replace(SOUND, posts=(replace(POST, **changes),))


def ten_markets(probability=0.55, closes_at=None):
    ids = [str(number) for number in range(10)]
    return Pack(
        tuple(Market(each, "Rain?", closes_at=closes_at) for each in ids),
        tuple(Quote(each, T0, ONE // 2) for each in ids),
        tuple(Resolution(each, T0 + DAY, ONE) for each in ids),
        signals=tuple(Signal(each, T0, "mine", probability) for each in ids),
    )


@pytest.mark.parametrize(
    ("pack", "codes"),
    [
        (SOUND, []),
        (ten_markets(), []),
        (one_market([0.01] * 20, resolutions=END), []),
        (replace(SOUND, quotes=SOUND.quotes[:5] + SOUND.quotes[10:]), ["gaps"]),
        (replace(SOUND, markets=(*SOUND.markets, OTHER)), ["no-prices"]),
        (one_market([0.4] * 20, resolutions=END), ["flat-prices"]),
        (replace(SOUND, quotes=SOUND.quotes[:5]), ["old-last-price"]),
        (one_market([*MOVING, 1], resolutions=END), ["prices-after-the-end"]),
        (one_market([*MOVING[:-1], 1], resolutions=END), ["payout-as-price"]),
        (ten_markets(closes_at=T0 + DAY), ["close-is-resolution"]),
        (ten_markets(probability=0.9), ["signal-too-good"]),
        (with_post(likes=900), ["late-likes"]),
        (with_post(text="It will.\nEDIT: told you"), ["edited-posts"]),
        (with_post(text="This resolved YES"), ["outcome-in-post"]),
        (with_post(known_at=T0), ["posts-without-a-time"]),
        (with_post(known_at=T0 - 99 * DAY + 1), ["posts-out-of-range"]),
        (replace(SOUND, posts=(POST, POST)), ["repeated-posts"]),
        (replace(SOUND, resolutions=()), ["nothing-resolved"]),
        (
            replace(
                SOUND, markets=(*SOUND.markets, OTHER), quotes=(Quote("n", T0, 9), *SOUND.quotes)
            ),
            ["old-last-price", "no-outcome"],
        ),
    ],
)
def test_each_fault_is_found_and_no_other(tmp_path, pack, codes):
    write_pack(pack, tmp_path)
    assert [finding.code for finding in check_pack(tmp_path).findings] == codes

"""When the desk meets about a market."""

from dataclasses import dataclass

from swarmdesk.agents.desk.debate_settings import Triggers
from swarmdesk.core.odds import cents
from swarmdesk.core.times import DAY, HOUR, Time, span


@dataclass(slots=True)
class Watch:
    price: float  # at the last meeting, or else at the listing
    met_at: Time | None = None
    posts: int = 0  # in this tick
    burst: int = 0  # the most in one tick since the last meeting, which waits for a fresh quote

    def end_tick(self) -> None:
        self.posts, self.burst = 0, max(self.burst, self.posts)


def cause(
    watch: Watch, triggers: Triggers, price: float, days_left: float | None, now: Time
) -> str:
    """Why the desk should meet now; empty if it should not."""
    jump, posts = triggers.price_jump, triggers.posts
    days, hours = triggers.close_days, triggers.every_hours
    if not (jump or posts or days or hours):
        return "a fresh quote"
    if jump and round(abs(price - watch.price), 9) >= jump:
        return f"a jump from {cents(watch.price)}"
    if posts and watch.burst >= posts:
        return f"a burst of {watch.burst:,} posts"
    if days and days_left is not None and 0 <= days_left <= days:
        return f"the close in {span(days_left * DAY)}"
    if hours and (watch.met_at is None or now - watch.met_at >= hours * HOUR):
        return "the timer"
    return ""

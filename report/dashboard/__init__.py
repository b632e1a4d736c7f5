"""The read-only dashboard, and the JSON API under it."""

from swarmdesk.report.dashboard.server import serving

__all__ = ["serving"]

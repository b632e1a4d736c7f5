"""Who takes each seat, and one market's debate under a protocol."""

"""Language models: one gateway that asks, checks, caps and records."""

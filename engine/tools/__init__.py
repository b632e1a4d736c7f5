"""Commands that stand apart from runs, or only read them."""

"""Where markets, news and outcomes come from."""

"""What the pages show and the API returns: typed data, in dollars and ISO times."""

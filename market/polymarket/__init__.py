"""A reader of Polymarket's public APIs. It only ever sends GET, and holds no key."""

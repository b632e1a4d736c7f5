"""Posts, the platforms that carry them, and what they say about a question."""

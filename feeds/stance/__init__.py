"""What a text says about a question."""

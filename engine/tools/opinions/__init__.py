"""Public opinion on a question, from real posts."""

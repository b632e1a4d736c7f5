"""What a scenario does to its world at a set tick."""

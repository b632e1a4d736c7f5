"""What the desk takes from a market that has ended."""

"""What a finished run's result is worth, worked out from its stored record."""

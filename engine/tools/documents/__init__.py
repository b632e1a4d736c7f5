"""From articles and notes to a scenario file."""

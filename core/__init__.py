"""What several layers need."""

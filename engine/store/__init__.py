"""The SQL record of runs."""

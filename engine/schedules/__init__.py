"""Stored schedules, and the service that runs them."""

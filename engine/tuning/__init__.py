"""Trains the desk's numeric settings on simulated runs."""

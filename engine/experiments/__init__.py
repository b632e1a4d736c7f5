"""Paired runs of several arms, and their differences."""

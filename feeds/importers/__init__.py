"""Readers of the posts that people bring."""

"""Lessons, their journals, recall and search."""

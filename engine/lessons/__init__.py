"""Searching journals, looking after them, and what a run inherits from one."""

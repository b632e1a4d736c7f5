"""Grades decisions after a run. Nothing here is ever shown to the desk."""

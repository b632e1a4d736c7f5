"""The crowd and the desk."""

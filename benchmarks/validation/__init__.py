"""The experiments behind the README.md in this folder."""

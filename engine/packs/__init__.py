"""Packs: recorded worlds as folders of CSV files."""

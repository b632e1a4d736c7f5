"""Charts, drawn by matplotlib as SVG that takes its colours from the page."""

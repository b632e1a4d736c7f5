"""From a market's public dossier to a brief of numbered evidence."""

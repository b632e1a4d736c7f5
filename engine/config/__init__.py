"""What a run is made from: settings, scenarios and recipes."""

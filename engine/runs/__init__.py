"""Starting, resuming, forking, exporting and deleting runs."""

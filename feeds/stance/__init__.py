"""What a text says about a question."""

from swarmdesk.feeds.stance.reading import Label, Reading, label_of, read_stances

__all__ = ["Label", "Reading", "label_of", "read_stances"]

"""The model-labelled sets of posts."""

from pathlib import Path

LABELS = {"+": "for", "-": "against", "0": "neutral"}


def load(path: Path) -> list[tuple[str, str, str]]:
    """Each (text, question, label)."""
    rows, question = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line[:1] in LABELS and line[1:2] == " ":
            rows.append((line[2:], question, LABELS[line[0]]))
        elif line and not line.startswith("#"):
            question = line
    return rows

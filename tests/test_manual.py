import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    return [each for each in MarkdownIt().parse(page.read_text("utf-8")) if each.type == "fence"]


def test_the_references_say_what_the_code_says():
    for name, text in runpy.run_path(ROOT / "docs" / "reference.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run `make docs`"


def test_every_link_leads_somewhere_and_every_page_is_linked():
    linked = {
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    }
    assert [path for path in linked if not path.exists()] == []
    assert [page for page in PAGES[1:] if page.resolve() not in linked] == []


@pytest.mark.further
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(each.info in RUNNERS for each in blocks(page))],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, tmp_path):
    """A titled block is a file. One fenced as `shell` never ends or needs what CI lacks."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for block in blocks(page):
        if title := re.search(r'title="(.+)"', block.info):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(block.content, encoding="utf-8")
        elif block.info in RUNNERS:
            command = [*RUNNERS[block.info], block.content]
            ran = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
            )
            assert ran.returncode == 0, f"{block.content}\n{ran.stderr}"

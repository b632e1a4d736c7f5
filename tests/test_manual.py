import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from released import surface

from swarmdesk import engine

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
WRITE_UPS = sorted((ROOT / "benchmarks").rglob("*.md"))
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
TITLE = re.compile(r'title="(.+)"')


def examples(page):
    """The files and scripts under each `##` heading. A `shell` block is not one of them: it never
    ends, or needs what CI lacks."""
    sections = [[]]
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "heading_open" and token.tag == "h2":
            sections.append([])
        elif token.type == "fence" and (token.info in RUNNERS or TITLE.search(token.info)):
            sections[-1].append((token.info, token.content))
    return [blocks for blocks in sections if blocks]


# Each holds one page's blocks, as release b1416a5 printed them. Never edit them.
RELEASED = {
    page.name: examples(page)[0] for page in sorted(ROOT.glob("tests/released/manual/*.md"))
}


def is_released(blocks):
    return any(
        page[start : start + len(blocks)] == blocks
        for page in RELEASED.values()
        for start in range(len(page))
    )


EXAMPLES = {f"released-{name}": blocks for name, blocks in RELEASED.items()} | {
    f"{page.name}-{number}": blocks
    for page in PAGES
    for number, blocks in enumerate(examples(page), 1)
    if not is_released(blocks)
}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_references_say_what_the_code_says():
    for name, text in runpy.run_path(DOCS / "reference.py")["pages"]().items():
        assert (DOCS / name).read_text("utf-8") == text, "run `make docs`"


def test_the_references_name_every_command_option_setting_and_public_name():
    commands = (DOCS / "commands.md").read_text("utf-8")
    opening, *entries = commands.split("\n\n`")
    for path, taken in surface.commands().items():
        start = path.removeprefix("swarmdesk").strip()
        found = [entry for entry in entries if entry.startswith(start)]
        assert found, path
        named = re.findall(r"--[\w-]+", " ".join(found if start else [opening]))
        assert set(taken["options"]) - {"--json", "--show-completion"} <= set(named), path

    settings = (DOCS / "settings.md").read_text("utf-8")
    keys = [re.sub(r"\[.*?\]", "", key) for key in re.findall(r"- `([^`=]+)", settings)]
    patterns = [re.escape(key).replace("NAME", r"\w+") for key in keys]
    for key in surface.settings():
        plain = key.replace("llm.others.", "llm.")
        listed = any(re.fullmatch(pattern, plain) for pattern in patterns)
        assert (
            listed
            or key == "interventions.kind"
            or any(each.startswith(f"{key}.") for each in keys)
        ), key

    names = re.findall(r"^- `(\w+)", (DOCS / "python.md").read_text("utf-8"), re.M)
    assert sorted(names) == sorted(engine.__all__)


def test_the_findings_page_is_cut_from_the_write_up(monkeypatch):
    folder = ROOT / "benchmarks" / "findings"
    monkeypatch.syspath_prepend(folder)
    summarise = runpy.run_path(folder / "page.py")["summarise"]
    whole = (folder / "README.md").read_text("utf-8")
    page = (DOCS / "findings.md").read_text("utf-8")
    assert page == summarise(whole, before=page)


def test_every_link_leads_somewhere_and_every_page_is_linked():
    links = {
        ((page.parent / target if target else page).resolve(), anchor)
        for page in PAGES + WRITE_UPS
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        )
    }
    linked = {path for path, _ in links}
    assert [path for path in linked if not path.exists()] == []
    assert [
        (path, anchor) for path, anchor in links if anchor and anchor not in anchors(path)
    ] == []
    assert [page for page in PAGES[1:] + WRITE_UPS if page.resolve() not in linked] == []


@pytest.mark.further
def test_the_readme_s_commands_print_the_lines_that_it_shows(tmp_path):
    """Only their kind is checked, since the figures depend on the processor."""
    page = PAGES[0].read_text("utf-8")
    blocks = re.sub(r"^(\$ .*\n)(?s:.*?)^```", r"\1```", page, flags=re.M)
    short = blocks.replace("simulate season", "simulate season --ticks 240 --set run.control=false")
    filled = runpy.run_path(DOCS / "readme.py")["with_output"](short, tmp_path)
    assert len(re.findall(r"^\$ .*\n[^`]", filled, re.M)) == page.count("```console")


@pytest.mark.further
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_run(name, tmp_path):
    """A titled block is a file. A section that is unchanged since the release runs only there."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for info, content in EXAMPLES[name]:
        if title := TITLE.search(info):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(content, encoding="utf-8")
        else:
            command = [*RUNNERS[info], content]
            ran = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
            )
            assert ran.returncode == 0, f"{content}\n{ran.stderr}"

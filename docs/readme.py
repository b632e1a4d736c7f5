"""Runs the README's `console` blocks, and rewrites their output and the picture. Needs `chromium`.

A block's `keep` is a regular expression for the printed lines that it shows.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
README, PICTURE = DOCS.parent / "README.md", DOCS / "images" / "report.png"
FILE = re.compile(r'^```\w+ title="(.+)"\n((?s:.*?))^```', re.M)
CONSOLE = re.compile(r'^(```console keep="(.+)")\n\$ (.+)\n(?s:.*?)^```', re.M)
WIDTH = 100
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def run(command: str, folder: Path) -> str:
    """With a home of its own."""
    environment = {name: value for name, value in os.environ.items() if "SWARMDESK" not in name}
    environment["SWARMDESK_HOME"] = str(folder / "home")
    environment["PATH"] = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    return subprocess.check_output(command, shell=True, cwd=folder, env=environment, text=True)


def with_output(page: str, folder: Path) -> str:
    def block(match: re.Match[str]) -> str:
        fence, keep, command = match.groups()
        kept = [line for line in run(command, folder).splitlines() if re.match(keep, line)]
        if not kept:
            raise ValueError(f"`{command}` printed no line like {keep}")
        lines = (textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in kept)
        return "\n".join((fence, f"$ {command}", *lines, "```"))

    for name, content in FILE.findall(page):
        (folder / name).write_text(content, "utf-8")
    return CONSOLE.sub(block, page)


def draw(folder: Path) -> None:
    """The market that moved the demo's profit most."""
    run("swarmdesk report demo --out report.html", folder)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.goto((folder / "report.html").as_uri())
        page.locator("[id$='@markets'] h3 a").first.click()
        page.get_by_role("heading", name="The posts that spread furthest").wait_for()
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        README.write_text(with_output(README.read_text("utf-8"), Path(scratch)), "utf-8")
        draw(Path(scratch))

import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_package_is_listed_for_the_wheel():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    on_disk = {
        ".".join(("swarmdesk", *path.parent.relative_to(ROOT).parts))
        for folder in setuptools["package-dir"].values()
        for path in (ROOT / folder).rglob("*.py")
        if "migrations" not in path.parts  # Alembic reads them as data
    }
    assert set(setuptools["packages"]) == on_disk

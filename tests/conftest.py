import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty home. The cache of models and kernels is shared."""
    monkeypatch.setenv("SWARMDESK_HOME", str(tmp_path / "home"))
    for server in ("SWARMDESK_DATABASE_URL", "SWARMDESK_CHROMA_URL"):
        monkeypatch.delenv(server, raising=False)
    return tmp_path / "home"


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr("swarmdesk.agents.models.gateway.FIRST_PAUSE", 0.01)
    monkeypatch.setattr("swarmdesk.agents.models.transport._quirks", {})

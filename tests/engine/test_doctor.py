import pytest

from swarmdesk import engine
from swarmdesk.core.database import database


@pytest.fixture(autouse=True)
def no_extraction_model(monkeypatch):
    monkeypatch.setenv("SWARMDESK_EXTRACTION_MODEL", "nobody/nothing")


def troubles():
    return {check.name: check for check in engine.doctor() if check.status == "failed"}


def test_it_finds_a_damaged_index_and_then_a_damaged_database(home):
    engine.simulate(agents=20, ticks=25)
    assert troubles() == {}
    engine.reindex_lessons()
    (home / "index" / "chroma.sqlite3").write_bytes(b"damaged" * 1_000)
    assert "lessons reindex" in troubles()["Lesson index"].remedy
    engine.reindex_lessons()
    assert troubles() == {}

    with database().connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    database().dispose()
    with (home / "swarmdesk.db").open("r+b") as file:
        file.seek(200_000)
        file.write(b"damaged" * 10_000)
    assert ".recover" in troubles()["Database"].remedy


def test_it_names_a_model_that_does_not_load_and_a_url_that_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMDESK_EMBEDDING_MODEL", str(tmp_path))
    monkeypatch.setenv("SWARMDESK_DATABASE_URL", "mysql://desk:secret@127.0.0.1/desk")
    found = troubles()
    assert set(found) == {"Database", "Embedding model"}
    assert "SWARMDESK_EMBEDDING_MODEL" in found["Embedding model"].remedy
    assert "secret" not in repr(found)

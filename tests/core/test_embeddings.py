import uuid

import huggingface_hub
import numpy as np
import pytest

from swarmdesk.core import embeddings, encoders, folders
from swarmdesk.core.embeddings import embed
from swarmdesk.core.errors import InputError

TEXTS = ["Will a ceasefire be agreed?", "Rain", "Will the rocket launch? " * 200]


def encoded(encode, texts):
    return {text: vector for batch in encode(texts) for text, vector in batch.items()}


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    encoders.fetch()
    (tmp_path / "onnx").symlink_to(folders.cache() / "onnx")
    monkeypatch.setattr(folders, "cache", lambda: tmp_path)
    return tmp_path / embeddings.CACHE


def test_a_text_embeds_alike_in_any_company():
    encode = encoders.encoder(encoders.DEFAULT_MODEL)
    assert encoded(encode, TEXTS)[TEXTS[0]] == encoded(encode, TEXTS[:1])[TEXTS[0]]


@pytest.mark.further
def test_the_onnx_copy_agrees_with_the_model_that_older_caches_hold():
    ours = encoded(encoders.encoder(encoders.DEFAULT_MODEL), TEXTS)
    theirs = encoded(encoders._by_torch(encoders.DEFAULT_MODEL), TEXTS)
    for text in TEXTS:
        one, other = (np.frombuffer(each[text], np.float16) for each in (ours, theirs))
        assert abs(one - other).max() < 2e-4


@pytest.mark.parametrize("kept", [0.5, 0.001])
def test_a_truncated_cache_is_reported_and_made_again(own_cache, kept):
    texts = [f"{uuid.uuid4()}" for _ in range(60)]
    before = embed(texts)
    assert not embeddings.cache_damage()
    own_cache.write_bytes((whole := own_cache.read_bytes())[: int(len(whole) * kept)])
    assert embeddings.cache_damage()
    embeddings._at_hand.clear()
    assert (embed(texts) == before).all()
    assert not embeddings.cache_damage()


def test_a_failed_download_says_how_to_use_a_local_copy(tmp_path, monkeypatch):
    class FromAnyClient(Exception):
        pass

    def refuse(*names, **rest):
        raise FromAnyClient("connection refused")

    monkeypatch.setattr(folders, "cache", lambda: tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"(?s)connection refused.*SWARMDESK_EMBEDDING_MODEL"):
        encoders.fetch()


def test_a_local_copy_serves_by_its_folder(monkeypatch):
    usual = embed(TEXTS[:1])
    encoders.fetch()
    monkeypatch.setenv("SWARMDESK_EMBEDDING_MODEL", str(folders.cache() / "onnx"))
    assert (embed(TEXTS[:1]) @ usual.T).item() == pytest.approx(1, abs=1e-3)

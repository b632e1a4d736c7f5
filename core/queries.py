"""Embeds for a search. Importing torch alone takes longer than a search may."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from swarmdesk.core import folders, host
from swarmdesk.core.embeddings import (
    DEFAULT_MODEL,
    MAX_CHARACTERS,
    Vectors,
    cached,
    embed,
    model_name,
)

ONNX_COPY = "Xenova/all-MiniLM-L6-v2"  # the default model's weights, at full precision
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model.onnx"
MAX_TOKENS = 256
FEW = 300  # texts: so many take less time one by one than importing torch does

log = logging.getLogger("swarmdesk")


def embed_query(text: str) -> Vectors:
    """As `embed([text])`, but for the last digits. Runs never use it, so digests cannot differ."""
    if model_name() != DEFAULT_MODEL or (folder := _fetch()) is None:
        return embed([text])
    return _encode(folder, text)


def embed_for_index(
    texts: Sequence[str], on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Vectors:
    """As `embed`, but without torch if few texts are new and a search has fetched its model."""
    known, folder = cached(list(set(texts))), folders.cache() / "onnx"
    new = set(texts) - known.keys()
    fetched = all((folder / name).exists() for name in (TOKENIZER, WEIGHTS))
    if len(new) > FEW or not fetched or model_name() != DEFAULT_MODEL:
        return embed(texts, on_progress)
    return np.array([known[text] if text in known else _encode(folder, text)[0] for text in texts])


@lru_cache(maxsize=2 * FEW)
def _encode(folder: Path, text: str) -> Vectors:
    tokenizer, session = _load(folder)
    ids = np.array([tokenizer.encode(text[:MAX_CHARACTERS]).ids], np.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    mean = session.run(None, inputs)[0].mean(axis=1)
    return np.asarray(mean / np.linalg.norm(mean), np.float64)


def _fetch() -> Path | None:
    folder = folders.cache() / "onnx"
    if missing := [name for name in (TOKENIZER, WEIGHTS) if not (folder / name).exists()]:
        import httpx
        from huggingface_hub import hf_hub_download, is_offline_mode

        if is_offline_mode():
            return None
        log.warning("Downloading %s from huggingface.co, once, for quick searches.", ONNX_COPY)
        try:
            with host.no_hub_telemetry():
                for name in missing:
                    hf_hub_download(ONNX_COPY, name, local_dir=folder)
        except (OSError, httpx.HTTPError) as error:
            log.warning("That failed, so this search is slower: %s", error)
            return None
    return folder


@cache
@host.variable("ORT_DISABLE_TELEMETRY", "1")  # read once, when the runtime starts
def _load(folder: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # For one short text, optimising the graph and the weights costs more than it saves.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    providers = ["CPUExecutionProvider"]
    return tokenizer, onnxruntime.InferenceSession(folder / WEIGHTS, options, providers)

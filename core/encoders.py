"""The models behind the embeddings. The default one runs on ONNX, and needs no torch."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from swarmdesk.core import folders, host
from swarmdesk.core.errors import InputError

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MODEL_VARIABLE = "SWARMDESK_EMBEDDING_MODEL"
ONNX_COPY = "Xenova/all-MiniLM-L6-v2"  # the default model's weights, at full precision
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model.onnx"
MAX_TOKENS = 256
BATCH = 16
LOCAL_COPY = f"To use a local copy, set {MODEL_VARIABLE} to its folder."

Encoder = Callable[[Sequence[str]], Iterator[dict[str, bytes]]]  # in batches, as half floats

log = logging.getLogger("swarmdesk")


def encoder(name: str) -> Encoder:
    if name == DEFAULT_MODEL:
        try:
            fetch()
        except InputError as error:
            if not find_spec("sentence_transformers"):
                raise
            log.warning("%s\nTrying sentence-transformers instead.", error)
    folder = onnx_folder(name)
    return _by_onnx(folder) if folder else _by_torch(name)


def onnx_folder(name: str) -> Path | None:
    """If it is here. A sentence-transformers folder may pool otherwise, so it is left out."""
    folder = folders.cache() / "onnx" if name == DEFAULT_MODEL else Path(name)
    whole = (folder / TOKENIZER).is_file() and (folder / WEIGHTS).is_file()
    return folder if whole and not (folder / "modules.json").exists() else None


def fetch() -> None:
    if onnx_folder(DEFAULT_MODEL):
        return
    from huggingface_hub import hf_hub_download

    log.warning("Downloading the embedding model %s from huggingface.co, once.", ONNX_COPY)
    try:
        with host.no_hub_telemetry():
            for name in (TOKENIZER, WEIGHTS):
                hf_hub_download(ONNX_COPY, name, local_dir=folders.cache() / "onnx")
    except Exception as error:  # the hub passes on its HTTP client's errors, and changes client
        raise InputError(
            f"Could not download the embedding model {ONNX_COPY}: {error}\n{LOCAL_COPY}"
        ) from error


@cache
@host.variable("ORT_DISABLE_TELEMETRY", "1")  # read once, when the runtime starts
def _by_onnx(folder: Path) -> Encoder:
    """One text at a time on one thread, so that its digits depend on nothing else."""
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        session = onnxruntime.InferenceSession(folder / WEIGHTS, options, ["CPUExecutionProvider"])
    except Exception as error:  # neither library's errors have a narrower base
        raise InputError(
            f"The embedding model in {folder} does not load: {error}\nDelete that folder, and the "
            f"default model is downloaded again. {LOCAL_COPY}"
        ) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    wanted = [each.name for each in session.get_inputs()]

    def forward(text: str) -> bytes:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = session.run(None, {name: given[name] for name in wanted})[0][0].mean(axis=0)
        return bytes((mean / np.linalg.norm(mean)).astype(np.float16))

    def encode(texts: Sequence[str]) -> Iterator[dict[str, bytes]]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for start in range(0, len(texts), 8 * BATCH):
                batch = texts[start : start + 8 * BATCH]
                yield dict(zip(batch, pool.map(forward, batch), strict=True))

    return encode


@cache
def _by_torch(name: str) -> Encoder:
    """Batches of one token length, each on one thread.

    Padding would make a text's last digits depend on the other texts in its batch, and so let
    the end of a pack reach back to its start.
    """
    if not find_spec("sentence_transformers"):
        raise InputError(
            f"{MODEL_VARIABLE} names {name}, which is no folder with {TOKENIZER} and {WEIGHTS}. "
            "Any other model needs the extra: pip install '.[torch]'."
        )
    import torch

    model = _sentence_transformer(name)

    def encode(texts: Sequence[str]) -> Iterator[dict[str, bytes]]:
        tokens = model.tokenizer(list(texts), truncation=True, max_length=model.max_seq_length)
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens["input_ids"]):
            by_length[len(ids)].append(row)
        batches = [
            rows[start : start + BATCH]
            for rows in by_length.values()
            for start in range(0, len(rows), BATCH)
        ]

        def forward(rows: list[int]) -> dict[str, bytes]:
            rows = rows * 2 if len(rows) == 1 else rows  # a lone word takes another code path
            given = {field: torch.tensor([tokens[field][row] for row in rows]) for field in tokens}
            with torch.inference_mode():
                vectors = torch.nn.functional.normalize(model(given)["sentence_embedding"])
            halves = vectors.numpy().astype(np.float16)
            return {texts[row]: vector.tobytes() for row, vector in zip(rows, halves, strict=True)}

        pool = ThreadPoolExecutor(os.cpu_count(), initializer=lambda: torch.set_num_threads(1))
        with host.torch_threads_restored(), pool:
            yield from pool.map(forward, batches)

    return encode


@host.loading_models()
def _sentence_transformer(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device="cpu", local_files_only=True).eval()
    except (OSError, ValueError):
        if not Path(name).exists():
            log.warning("Downloading the embedding model %s from huggingface.co, once.", name)
    try:
        return SentenceTransformer(name, device="cpu").eval()
    except Exception as error:  # as in `fetch`
        message = f"Could not load the embedding model {name}: {error}\n{LOCAL_COPY}"
        raise InputError(message) from error

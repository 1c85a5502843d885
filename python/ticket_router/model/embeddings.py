"""Sentence embeddings on ONNX Runtime. This needs the `embeddings` extra."""

import hashlib
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ticket_router.errors import UserError
from ticket_router.model.arrays import Array

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("onnx/model.onnx", "tokenizer.json")
DIRECTORY_VARIABLE = "TICKET_ROUTER_EMBEDDINGS"
DIMENSIONS = 384
BATCH_TOKENS = 1024


def embed_texts(texts: Sequence[str]) -> Array:
    """Return a vector of DIMENSIONS numbers for each of `texts`."""
    encoder = load_encoder()
    # The tokenizer rejects a lone surrogate, which JSON can encode.
    texts = [text.encode(errors="replace").decode() for text in texts]
    tokens = [encoding.ids for encoding in encoder.tokenizer.encode_batch(texts, padding=None)]
    lengths = np.array([len(ids) for ids in tokens], dtype=int)
    vectors = np.zeros((len(texts), DIMENSIONS), dtype=np.float32)
    # Batches of equal length need no padding.
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        batch_count = min(len(rows), 1 + len(rows) * length // BATCH_TOKENS)
        for batch in np.array_split(rows, batch_count):
            vectors[batch] = encoder.embed_tokens(np.array([tokens[row] for row in batch]))
    return vectors


@dataclass(frozen=True)
class Encoder:
    """The tokenizer, the ONNX session, and the SHA-256 of the network's file."""

    tokenizer: Any
    session: Any
    sha256: str

    def embed_tokens(self, ids: Array) -> Array:
        """Return the mean hidden state for each row of token `ids`."""
        ids = ids.astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        states: Array = self.session.run(None, inputs)[0].mean(axis=1)
        return states


def load_encoder() -> Encoder:
    """Load the embedding model from DIRECTORY_VARIABLE if that is set, else from Hugging Face."""
    return _load_encoder(os.environ.get(DIRECTORY_VARIABLE, ""))


@cache
def _load_encoder(directory: str) -> Encoder:
    try:
        import onnxruntime
        import tokenizers

        model, vocabulary = (
            Path(directory, name) if directory else _download_file(name) for name in FILES
        )
    except ImportError as error:
        raise UserError(
            f"Embeddings need the package {error.name}, which is not installed.",
            f'Run: {sys.executable} -m pip install "triagelab[embeddings]"',
        ) from None
    try:
        network = model.read_bytes()
        options = onnxruntime.SessionOptions()
        # Spin-waiting threads make inference many times slower on a busy machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary)).compile()
        encoder = Encoder(tokenizer, session, hashlib.sha256(network).hexdigest())
        encoder.embed_tokens(np.zeros((1, 2))).reshape(DIMENSIONS)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise UserError(
            f"Cannot load the embedding model in {model.parent.parent}: {error}",
            f"That directory needs {' and '.join(FILES)} from {REPOSITORY}. Download them again.",
        ) from error
    return encoder


def _download_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        # With a full commit id, a file that is in the cache is used without any request.
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # The error types depend on its HTTP library.
        raise UserError(
            f"Cannot download {name} of {REPOSITORY} ({type(error).__name__}).",
            f"Check the network, or set {DIRECTORY_VARIABLE} to a directory "
            "with that model's files.",
        ) from error

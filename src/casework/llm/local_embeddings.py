"""Run an embedding model on this machine, with fastembed. These functions block."""

import contextlib
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from casework.core.model.errors import ModelError

_loading = threading.Lock()


def embed(model: str, texts: list[str], *, is_query: bool) -> list[Any]:
    """Return a vector for each text. `model` is a name on Hugging Face or the path of a folder."""
    with _loading:
        loaded = _load(model)
    return list(loaded.query_embed(texts) if is_query else loaded.passage_embed(texts, batch_size=8))


@lru_cache(maxsize=2)
def _load(model: str) -> Any:
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from huggingface_hub.constants import HF_HUB_CACHE
    except ImportError:
        raise ModelError(
            f"The local embedding model {model} needs more packages. Install casework[embeddings].", "setup"
        ) from None
    # fastembed knows some models, and refuses to add those. Others are taken for Sentence Transformers in
    # ONNX.
    with contextlib.suppress(ValueError):
        TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dim=0)
    try:
        return TextEmbedding(
            model, cache_dir=HF_HUB_CACHE, specific_model_path=model if Path(model).is_absolute() else None
        )
    except Exception as error:  # The hub, the tokenizer and the ONNX runtime each have errors of their own.
        raise ModelError(
            f"The embedding model {model} cannot be loaded: {error}. Check its name, and that it has "
            "onnx/model.onnx.",
            "setup",
        ) from error

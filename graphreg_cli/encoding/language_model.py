"""Texts as the vectors that a pretrained sentence model gives them, by way of ONNX Runtime."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column
from graphreg_cli.errors import InputError, clipped, require_extra, shown
from graphreg_cli.runtime.arrays import Floats, positions
from graphreg_cli.runtime.threads import Progress, in_advance

MOST_TOKENS = 256
"""Sentence models learn from short passages, so only the start of a long text is read."""
CHARACTERS_PER_TOKEN, TEXTS_PER_BATCH = 20, 16
_NETWORKS = ["onnx/model.onnx", "model.onnx"]
_TOKENIZER, _POOLING = "tokenizer.json", "1_Pooling/config.json"


class LanguageModel:
    def __init__(self, name: str, offline: bool = False) -> None:
        """`name` is a folder, or a model on Hugging Face. Neither can run code of its own."""
        require_extra("--text-model", "text", "onnxruntime", "tokenizers", "huggingface_hub")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        # Each batch has one thread, so that the rounding does not vary with their number.
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        self.name = name
        with self._failing("cannot be had"):
            folder = Path(name) if Path(name).is_dir() else _downloaded(name, offline)
            network = next((folder / n for n in _NETWORKS if (folder / n).exists()), None)
            if network is None or not (folder / _TOKENIZER).exists():
                raise FileNotFoundError(f"it lacks {_NETWORKS[0]} or {_TOKENIZER}")
            self.checksum = f"sha256:{hashlib.sha256(network.read_bytes()).hexdigest()}"
            self._network = onnxruntime.InferenceSession(network, settings)
            tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            pooling = json.loads(p.read_bytes()) if (p := folder / _POOLING).exists() else {}
        self._takes_first_token = bool(pooling.get("pooling_mode_cls_token"))

    def embed(self, column: Column, progress: Progress) -> Column:
        """A unit vector for each text, and NaN where there is none."""
        distinct = pc.unique(column.values).drop_null()
        # Texts of like length share a batch, which saves padding. The rows' order has no say.
        distinct = distinct.sort()
        distinct = distinct.take(pc.sort_indices(pc.utf8_length(distinct)))
        starts = range(0, len(distinct), TEXTS_PER_BATCH)
        batches = (distinct[start : start + TEXTS_PER_BATCH].to_pylist() for start in starts)
        parts = []
        with self._failing("gives no vectors for texts"):
            for part in in_advance(self._vectors, batches):
                parts.append(part)
                progress(len(parts) / len(starts))
            blank = np.full_like(self._vectors(["a"]), np.nan)
        vectors = np.vstack([*parts, blank])
        rows = positions(column.values.fill_null(""), among=distinct)
        return Column(f"{column.name} (meaning)", "vector", vectors[rows])

    def _vectors(self, texts: Sequence[str]) -> Floats:
        starts = (text[: CHARACTERS_PER_TOKEN * MOST_TOKENS] for text in texts)
        tokens = [self._tokenizer.encode(start).ids for start in starts]
        lengths = np.array([*map(len, tokens)])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(tokens)
        given = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": 0 * ids,
        }
        wanted = {entry.name: given[entry.name] for entry in self._network.get_inputs()}
        vectors = self._network.run(None, wanted)[0]
        if vectors.ndim == 3:  # a vector for each token
            vectors = (
                vectors[:, 0] if self._takes_first_token else vectors.sum(1, where=mask[..., None])
            )
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    @contextmanager
    def _failing(self, how: str) -> Iterator[None]:
        """The three libraries have no class of error in common."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            reason = clipped(" ".join(str(error).split()), 200)
            raise InputError(
                f"the text model {shown(self.name)} {how} ({reason})",
                "give a folder or a Hugging Face name of a sentence model in ONNX form,"
                " such as Xenova/all-MiniLM-L6-v2",
            ) from error


def _downloaded(name: str, offline: bool = False) -> Path:
    """The library keeps a copy, which serves when there is no network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    wanted = [*_NETWORKS, *(f"{network}_data" for network in _NETWORKS), _TOKENIZER, _POOLING]
    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=wanted, local_files_only=offline))
    except FileNotFoundError:
        if offline:
            raise FileNotFoundError("only --text-model NAME downloads it") from None
        raise

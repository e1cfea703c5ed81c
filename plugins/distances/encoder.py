"""A pretrained encoder, cut off at one layer, and the token vectors that it gives."""

import hashlib
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from transformers.utils import logging

import harness

from ..kernels.batches import by_length
from ..kernels.tensors import on_device, products

_UNMATCHED = frozenset(string.punctuation) - frozenset("+-*/&|~")
_TOKENS_A_BATCH = {"cpu": 2048, "cuda": 32_768}
_TEXTS_AT_ONCE = 1024


def revision(name: str) -> str:
    """A Hub checkpoint's commit, or a digest of a folder's files."""
    if not Path(name).is_dir():
        with _loading(name):
            return Path(hf_hub_download(name, "config.json")).parent.name
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, Path(name).iterdir())):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def configuration(name: str) -> Any:
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


class Encoder:
    def __init__(self, name: str, layer: int, max_tokens: int, device: str) -> None:
        config = configuration(name)
        config.num_hidden_layers = layer
        with _loading(name):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False, split_special_tokens=True
            )
            model, report = transformers.AutoModel.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise harness.HarnessError(f"the encoder '{name}' has no weights for {min(missing)}")
        self._model = (model.get_encoder() if config.is_encoder_decoder else model).to(device)
        for module in self._model.modules():
            if isinstance(module, torch.nn.Linear):
                module.forward = partial(products, right=module.weight, bias=module.bias)  # type: ignore[method-assign]
        self._limit = min(max_tokens, self._tokenizer.model_max_length, _positions(self._model))
        self._device, self.width = device, int(config.hidden_size)
        self._is_matched = cache(self._says_something)

    def tokenise(self, snippets: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each snippet's token ids, and which of them take part in matching."""
        for first in range(0, len(snippets), _TEXTS_AT_ONCE):
            texts = [text.strip() for text in snippets[first : first + _TEXTS_AT_ONCE]]
            tokens = self._tokenizer(
                texts, truncation=True, max_length=self._limit, return_special_tokens_mask=True
            )
            for ids, special in zip(tokens.input_ids, tokens.special_tokens_mask, strict=True):
                matched = np.fromiter(map(self._is_matched, ids), bool) & np.equal(special, 0)
                yield np.array(ids, np.int32), matched

    def encode(self, ids: Sequence[np.ndarray]) -> Iterator[tuple[int, torch.Tensor]]:
        """The unit vectors of each sequence, with its place in `ids`, shortest first."""
        lengths = np.array([len(tokens) for tokens in ids], np.int64)
        for batch in by_length(lengths, _TOKENS_A_BATCH[self._device]):
            real = np.arange(lengths[batch].max()) < lengths[batch, None]
            padded = np.full(real.shape, self._tokenizer.pad_token_id or 0, np.int64)
            padded[real] = np.concatenate([ids[at] for at in batch])
            tokens, mask = (on_device(array, self._device) for array in (padded, real))
            with torch.no_grad():
                states = self._model(input_ids=tokens, attention_mask=mask).last_hidden_state
            units = torch.nn.functional.normalize(states, dim=-1).cpu()
            yield from ((at, units[row, : lengths[at]]) for row, at in enumerate(batch))

    def _says_something(self, token: int) -> bool:
        return not _UNMATCHED.issuperset("".join(str(self._tokenizer.decode([token])).split()))


def _positions(model: Any) -> float:
    """RoBERTa's positions start after its padding index, and T5's have no end."""
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if isinstance(table, torch.nn.Embedding) and table.padding_idx is not None:
        return table.num_embeddings - table.padding_idx - 1
    return getattr(model.config, "max_position_embeddings", np.inf)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Quiet about the layers that are left out, and with one message for any failure."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        if not Path(name).is_dir():
            validate_repo_id(name)
        yield
    except HFValidationError:
        raise harness.HarnessError(
            f"the encoder '{name}' is neither a folder nor a Hub id"
        ) from None
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise harness.HarnessError(
            f"cannot load the encoder '{name}' ({cause}). "
            "Name a Hub id or a folder with --set codebertscore.encoder=NAME"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()

"""Refuses work that cannot fit, before it starts."""

import shutil
from pathlib import Path

import psutil
from rich.filesize import decimal

from .errors import HarnessError


def require_memory(size: int, purpose: str, advice: str = "Try a smaller --pool-size.") -> None:
    """Raise unless `size` more bytes are free. `purpose` is the subject of the message."""
    if size > 1 << 26 and size > (free := psutil.virtual_memory().available):
        raise HarnessError(
            f"{purpose} would take {decimal(size)} of memory, and {decimal(free)} is free. "
            + advice
        )


def require_model_memory(model: str, size: int, device: str) -> None:
    """On a GPU, a model shrinks its own batches to fit."""
    if device == "cpu":
        require_memory(size, model, "Try a smaller model.")


def require_disk(folder: Path, size: int, purpose: str) -> None:
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if size > (free := shutil.disk_usage(existing).free):
        raise HarnessError(
            f"{purpose} would take {decimal(size)} under {folder}, and {decimal(free)} is free. "
            "Free some space, or use another folder."
        )

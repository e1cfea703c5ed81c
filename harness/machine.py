"""The device that a run uses, and the facts about this machine that can change its result."""

import platform

import torch

from .errors import HarnessError


def choose_device(wanted: str) -> str:
    if wanted == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if wanted == "cuda" and not torch.cuda.is_available():
        raise HarnessError(
            f"--device cuda: torch {torch.__version__} finds no GPU. Use --device cpu."
        )
    return wanted


def describe(device: str) -> dict[str, str | int]:
    processor = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    return {
        "device": torch.cuda.get_device_name() if device == "cuda" else device,
        "processor": processor,
        "threads": torch.get_num_threads(),
        "python": platform.python_version(),
    }

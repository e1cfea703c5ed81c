"""A benchmark for active learning on code models. These names are its Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .contracts import (
    Acquisition,
    Distance,
    Edition,
    Floor,
    Metric,
    Model,
    Option,
    Task,
)
from .errors import HarnessError
from .estimates import Cost, Pace
from .hooks import hookimpl
from .learner import Learner

if TYPE_CHECKING:
    from .api import evaluate, predict, select
    from .context import Context
    from .examples import Examples, Inputs
    from .limits import require_memory
    from .own.predict import Predictions
    from .own.select import Selection
    from .pool import Labelled, Pool
    from .records import Run
    from .result import Result

# Imported on first use, so that listing plugins loads no numeric library.
_LAZY = {
    "Context": "context",
    "Examples": "examples",
    "Inputs": "examples",
    "Labelled": "pool",
    "Pool": "pool",
    "Result": "result",
    "Run": "records",
    "Predictions": "own.predict",
    "Selection": "own.select",
    "evaluate": "api",
    "predict": "api",
    "select": "api",
    "require_memory": "limits",
}

__all__ = [
    "Acquisition",
    "Context",
    "Cost",
    "Distance",
    "Edition",
    "Examples",
    "Floor",
    "HarnessError",
    "Inputs",
    "Labelled",
    "Learner",
    "Metric",
    "Model",
    "Option",
    "Pace",
    "Pool",
    "Predictions",
    "Result",
    "Run",
    "Selection",
    "Task",
    "evaluate",
    "hookimpl",
    "predict",
    "require_memory",
    "select",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "testing":
            return import_module(".testing", __name__)
        if name not in _LAZY:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)

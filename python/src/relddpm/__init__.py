"""Controllable synthetic tabular data for pandas, scikit-learn and imbalanced-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import RelddpmError, RelddpmWarning
from ._functions import Model, Report, complete, evaluate, fit, impute, inspect, load_model, synthesize
from ._process import __version__

if TYPE_CHECKING:
    from ._estimators import Imputer, Oversampler

__all__ = [
    "Imputer",
    "Model",
    "Oversampler",
    "RelddpmError",
    "RelddpmWarning",
    "Report",
    "__version__",
    "complete",
    "evaluate",
    "fit",
    "impute",
    "inspect",
    "load_model",
    "synthesize",
]


def __getattr__(name: str) -> object:
    """Imports scikit-learn, which takes a second, only when an estimator is asked for."""
    if name in ("Imputer", "Oversampler"):
        return getattr(import_module("._estimators", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""The words for a model of substitution, and for how it was chosen."""

from collections.abc import Mapping
from typing import Any

from cladeconf.errors import name_some
from cladeconf.formats.substitution import split_models

CRITERIA = {"bic": "BIC", "aic": "AIC", "aicc": "AICc"}
MOST_NAMED = 3


def model_words(settings: Mapping[str, Any]) -> str:
    """Name the model or the parts' models, and say if they were selected."""
    words = name_some(split_models(settings["model"]), MOST_NAMED)
    if criterion := settings.get("model_selection"):
        words += f", chosen by {CRITERIA[criterion]}"
    return words

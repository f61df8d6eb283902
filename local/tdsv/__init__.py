"""Text-prompted speaker verification.

The names below load when first used, since the recipe's jobs need none of them.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tdsv import errors as errors

if TYPE_CHECKING:
    from tdsv.errors import InputError as InputError
    from tdsv.evaluation.scorefile import evaluate_scores as evaluate_scores
    from tdsv.evaluation.several import compare_scores as compare_scores
    from tdsv.verifier.adapt import adapt_bundle as adapt_bundle
    from tdsv.verifier.api import Verifier as Verifier
    from tdsv.verifier.decision import Decision as Decision
    from tdsv.verifier.prompts import enrollment_prompts as enrollment_prompts
    from tdsv.verifier.prompts import verification_prompt as verification_prompt
    from tdsv.verifier.store import Store as Store

_HOMES = {
    "Decision": "verifier.decision",
    "InputError": "errors",
    "Store": "verifier.store",
    "Verifier": "verifier.api",
    "compare_scores": "evaluation.several",
    "adapt_bundle": "verifier.adapt",
    "enrollment_prompts": "verifier.prompts",
    "evaluate_scores": "evaluation.scorefile",
    "verification_prompt": "verifier.prompts",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tdsv' has no attribute '{name}'")
    return getattr(importlib.import_module(f"tdsv.{_HOMES[name]}"), name)

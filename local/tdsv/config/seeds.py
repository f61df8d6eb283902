"""The same system, trained from another seed."""

from typing import Any

from tdsv.config.acoustic import AnyBase
from tdsv.config.spec import Spec


def seeded(settings: Any, seed: int) -> Any:
    """With this seed for every base model within, however deep."""
    match settings:
        case AnyBase():
            return settings.but(seed=seed)
        case Spec():
            return settings.but(
                **{key: seeded(value, seed) for key, value in vars(settings).items()}
            )
        case dict():
            return {key: seeded(value, seed) for key, value in settings.items()}
        case tuple():
            return tuple(seeded(value, seed) for value in settings)
    return settings

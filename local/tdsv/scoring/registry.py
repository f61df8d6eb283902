"""How a normalization is declared, and the checks that keep a slip in one from giving scores."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np

from tdsv.config.spec import unknown, yaml_hint
from tdsv.config.systems import Normalization as Settings
from tdsv.errors import InputError
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.scorer import Attempt, Batch

Function = Callable[[Batch, Settings], Iterator[np.ndarray]]
Need = Literal["cohort", "registered", "pooled"]


class Formula(NamedTuple):
    function: Function
    needs: Need | None  # the models that the recipe must provide, beyond the claimed and the base
    settings: Mapping[str, Any]  # for each, its JSON Schema with a default


class _Declared(NamedTuple):
    """A batch without what a normalization did not ask for, though another system may have."""

    batch: Batch
    kind: str
    needs: Need | None

    def __getattr__(self, name: str) -> Any:
        if (name == "cohort" and self.needs != name) or (name == "registered" and not self.needs):
            raise InputError(
                f"normalization '{self.kind}' reads `batch.{name}`, so it must say needs=\"{name}\""
            )
        return getattr(self.batch, name)


class Registry(dict[str, Formula]):
    """Normalizations by kind; the first is the default."""

    def declare(
        self, kind: str, needs: Need | None = None, **settings: Mapping[str, Any]
    ) -> Callable[[Function], Function]:
        if kind in self:
            raise InputError(f"normalization '{kind}' is declared twice: rename one")
        if needs not in (None, *get_args(Need)):
            raise InputError(f"normalization '{kind}': `needs` is one of {get_args(Need)}")
        for name, schema in settings.items():
            if not isinstance(schema, Mapping) or "default" not in schema:
                raise InputError(
                    f"normalization '{kind}': declare {name} as a JSON Schema with a default, "
                    f'such as {name}={{"type": "number", "default": 1}}'
                )

        def register(function: Function) -> Function:
            self[kind] = Formula(function, needs, settings)
            return function

        return register

    def parse(self, given: Any, where: str) -> Settings:
        """What a user wrote, with its kind's defaults; or an error that lists each mistake."""
        if not isinstance(given, dict):
            raise InputError(f"{where}: {given!r} is not of type 'object'")
        values = dict(given)
        if (kind := values.pop("kind", next(iter(self)))) not in list(self):
            raise InputError(f"{where}: {unknown('kind', kind, self)}")
        schemas, problems = self[kind].settings, []
        for name, value in values.items():
            if name in schemas:
                problems += [f"{where}.{name}: {text}" for text in _mistakes(value, schemas[name])]
            else:
                problems.append(f"{where}: {unknown('key', name, ['kind', *schemas])}")
        if problems:
            raise InputError(*problems)
        return Settings(kind=kind, **{name: s["default"] for name, s in schemas.items()} | values)

    def apply(self, batch: Batch, settings: Settings) -> list[np.ndarray]:
        """For each attempt, (claims, units): what each unit adds to each claim's score."""
        kind = settings.kind
        function, needs, _ = self[kind]
        results = function(cast(Batch, _Declared(batch, kind, needs)), settings)
        found = list(results) if isinstance(results, Iterator) else []
        if len(found) != len(batch.attempts):
            raise InputError(f"normalization '{kind}' must yield once for each attempt")
        return [_checked(kind, *pair) for pair in zip(batch.attempts, found, strict=True)]


def _mistakes(value: Any, schema: Mapping[str, Any]) -> Iterator[str]:
    from jsonschema import Draft202012Validator, validators  # the verifier has no need of it

    # JSON Schema takes 2.0 for an integer, which Python does not.
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, x: type(x) is int)
    validator = validators.extend(Draft202012Validator, type_checker=types)
    for error in validator(schema).iter_errors(value):
        yield error.message + yaml_hint(error.instance, error.validator_value == "string")


def _checked(kind: str, attempt: Attempt, scores: np.ndarray) -> np.ndarray:
    claims = len(attempt.claims)
    states = len(attempt.alignment.speech_states) if attempt.alignment else 0
    shapes = (claims,), (claims, 1), (claims, states // STATES_PER_PHONE), (claims, states)
    if np.shape(scores) not in shapes:
        raise InputError(
            f"normalization '{kind}' gave the shape {np.shape(scores)} for {claims} claims: "
            "yield a score for each claim, or its terms by phone or by state"
        )
    terms = np.reshape(scores, (claims, -1))
    if not (finite := np.isfinite(terms)).all():
        claim = attempt.claims[int(finite.all(1).argmin())]
        raise InputError(f"normalization '{kind}' gave NaN or infinity for the model {claim}")
    return terms

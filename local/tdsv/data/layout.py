"""Laying a corpus out as the prepared directory: one set for each role."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from tdsv.config.conditions import Conditions
from tdsv.data.cases import Resolver
from tdsv.data.checks import Contents, enrolled_tests, model_speakers
from tdsv.data.conditions import simulate
from tdsv.data.corpus import (
    NONTARGET,
    TARGET,
    WRONG_TEXT,
    WRONG_WORDS,
    Corpus,
    Models,
    Protocol,
    Utterance,
    Utterances,
)
from tdsv.data.datadir import format_datadir
from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import Lexicon
from tdsv.data.lists import format_models, format_trial_list
from tdsv.data.prepared import (
    TRIAL_COLUMNS,
    Case,
    PreparedAudio,
    format_cases,
    format_claims,
    format_recordings,
    format_symbols,
)
from tdsv.data.summary import Summary
from tdsv.data.text import edit_distance, slip_between
from tdsv.errors import InputError


@dataclass(frozen=True)
class _Set:
    pool: Utterances  # holds the utterances of the cases, and maybe more
    cases: list[Case]
    files: dict[str, str]  # beyond those that every set has
    counts: dict[str, Any]


def lay_out(
    corpus: Corpus,
    contents: Contents,
    lexicon: Lexicon,
    conditions: Conditions | None,
    inputs: Inputs,
) -> dict[str, str]:
    """Every prepared file by its path. Raises all problems so far, with those of the texts."""
    resolver, pool = Resolver(lexicon, inputs), corpus.evaluation

    def enrolment(models: Models, pool: Utterances = pool) -> _Set:
        cases = resolver.enrolment_cases(models.used(), pool)
        counts = {"models": len(models.utterances)}
        return _Set(pool, cases, {"models": format_models(models)}, counts)

    train_cases, left_out = resolver.training_cases(corpus.train)
    if left_out and not train_cases:
        name, reason = next(iter(left_out.items()))
        problem = f"no training utterance has a usable transcript ({name}: {reason})"
        inputs.report(corpus.train[name].text_place, 0, problem)
    sets = {"train": _Set(corpus.train, train_cases, {}, {}), "cohort": enrolment(corpus.cohort)}
    enrolments = {name: enrolment(p.models) for name, p in corpus.protocols.items()}
    tests = {name: resolver.test_cases(p, pool) for name, p in corpus.protocols.items()}
    resolver.report_unknown_words()
    inputs.raise_problems()

    for name, protocol in corpus.protocols.items():
        sets[f"{name}-enroll"] = enrolments[name]
        sets[f"{name}-test"] = _test_set(protocol, pool, tests[name], resolver)
    if conditions and (varied := corpus.protocols.get(conditions.protocol)):
        for name in conditions.names:
            kept, tested, models, enrolled = simulate(name, varied, pool, conditions)
            if not kept.trials:
                raise InputError(f"The condition {name} has no trial within a group of speakers.")
            if models:
                sets[f"{name}-enroll"] = enrolment(models, enrolled)
            cases = resolver.test_cases(kept, pool)
            sets[f"{name}-test"] = _test_set(kept, pool | tested, cases, resolver)
    files = {"lang/lexicon.txt": str(lexicon), "lang/phones.txt": format_symbols(lexicon.phones)}
    files |= _as_user_data(corpus)
    digest = hashlib.sha256(files["lang/lexicon.txt"].encode())
    counts: dict[str, dict[str, Any]] = {}
    for name, one in sets.items():
        utterances = {case.utterance: one.pool[case.utterance] for case in one.cases}
        recordings = {key: _recording(u, contents) for key, u in sorted(utterances.items())}
        own = one.files | {"cases.json": format_cases(one.cases)}
        heard = [(key, r.digest, r.speaker) for key, r in recordings.items()]
        digest.update("\0".join([name, repr(heard), *own.values()]).encode())
        own["audio.json"] = format_recordings(recordings)
        if not any(u.audio.effect for u in utterances.values()):  # wav.scp cannot say that
            own |= format_datadir(utterances)
        files |= {f"{name}/{file}": text for file, text in own.items()}
        counts[name] = {
            "utterances": len(recordings),
            "speakers": len({r.speaker for r in recordings.values()} - {""}),
            "hours": round(sum(r.duration_s for r in recordings.values()) / 3600, 4),
            "untranscribed": len({c.utterance for c in one.cases if c.transcript is None}),
        } | one.counts

    absent = [*corpus.left_out, *(("train", name, why) for name, why in left_out.items())]
    summary = Summary(
        synthetic=corpus.synthetic,
        sets=counts,
        protocols=list(corpus.protocols),
        cohort_speakers=counts["cohort"]["speakers"],
        enrolled_tests={n: enrolled_tests(p, pool, contents) for n, p in corpus.protocols.items()},
        left_out=[{"set": role, "utterance": name, "reason": why} for role, name, why in absent],
        notes=list(corpus.notes),
        digest=digest.hexdigest(),
    )
    return files | {"summary.json": summary.to_json()}


def _recording(utterance: Utterance, contents: Contents) -> PreparedAudio:
    audio = utterance.audio
    duration_s, digest, _ = contents[replace(audio, effect=None, effect_seed=0)]
    if audio.effect:
        digest += f" {audio.effect} {audio.effect_seed}"
    return PreparedAudio(audio, duration_s, digest, utterance.speaker)


def _test_set(
    protocol: Protocol, pool: Utterances, cases: dict[tuple[str, str], Case], resolver: Resolver
) -> _Set:
    speakers = model_speakers(protocol.models, pool)
    genders = {u.speaker: u.gender for u in pool.values()}
    prompts, changes, slips = {}, {}, {}
    for name, prompt in cases:
        said = resolver.text(pool[name].text).words
        asked = resolver.text(prompt).words if prompt else said
        prompts[name, prompt] = " ".join(asked)
        changes[name, prompt] = edit_distance(said, asked) if prompt and said else 0
        slips[name, prompt] = slip_between(said, asked)

    rows = ["\t".join(TRIAL_COLUMNS) + "\n"]
    claims: dict[str, list[str]] = {case.key: [] for case in cases.values()}
    for model, name, label, prompt, _ in protocol.trials:
        pair, tested, gender = (name, prompt), pool[name], genders[speakers[model]]
        key = cases[pair].key
        same = ("true" if gender == tested.gender else "false") if gender and tested.gender else ""
        speaker = speakers[model] if label in (TARGET, WRONG_TEXT) else tested.speaker
        is_wrong = label in WRONG_WORDS or (
            label == NONTARGET
            and changes[pair]
            and not resolver.may_be_read_as(prompt, tested.text)
        )
        claims[key].append(model)
        rows.append(
            f"{model}\t{name}\t{label}\t{key}\t{prompts[pair]}\t{speakers[model]}\t{speaker}"
            f"\t{same}\t{tested.session}\t{changes[pair] if is_wrong else 0}"
            f"\t{slips[pair]}\n"
        )
    labels = Counter(trial.label or "unlabelled" for trial in protocol.trials)
    files = {"trials.tsv": "".join(rows), "claims.json": format_claims(claims)}
    return _Set(pool, list(cases.values()), files, {"trials": dict(sorted(labels.items()))})


def _as_user_data(corpus: Corpus) -> dict[str, str]:
    """The main protocol as input for `kind: kaldi`, for users to copy and vary."""
    used = {name: corpus.evaluation[name] for name in corpus.used()}
    files = {f"eval/{name}": text for name, text in format_datadir(used).items() if used}
    if corpus.cohort.utterances:
        files["cohort.txt"] = format_models(corpus.cohort)
    if main := corpus.protocols.get("main"):
        files["enroll.txt"] = format_models(main.models)
        files["trials.txt"] = format_trial_list(main.trials)
    return files

"""The Kaldi stages: features, training and alignment."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tdsv.data.audio import load
from tdsv.data.prepared import Case, read_cases, read_recordings
from tdsv.errors import InputError
from tdsv.files import atomic, write_text
from tdsv.kaldi import aligner, training
from tdsv.kaldi.archives import write_archive
from tdsv.kaldi.features import compute_features, is_silent
from tdsv.kaldi.graphs import compile_graph
from tdsv.kaldi.kalpy_binding import Model
from tdsv.kaldi.lang import write_lang
from tdsv.kaldi.topology import STATES, Parameters, state_of, tree_text
from tdsv.recipe.job import Job, progress
from tdsv.recipe.parts import gmm_part
from tdsv.speaker.storage import read_base, write_base
from tdsv.speaker.tied import tie


def features(job: Job) -> None:
    recordings = job.share(list(read_recordings(job.files.data / job.set_name).items()))

    def audible() -> Iterator[tuple[str, np.ndarray]]:
        for utterance, recording in progress(recordings, "utterances"):
            samples = load(recording.audio, job.sample_rate)
            if not is_silent(samples, job.sample_rate, job.part):
                (frames,) = compute_features(job.binding, samples, job.sample_rate, [job.part])
                yield utterance, frames

    write_archive(job.files.features(job.part, job.set_name, job.shard), audible())


def _training_cases(job: Job) -> list[Case]:
    """Those that are audible, and not by a speaker whom this model is to do without."""
    audible = job.features(job.part["features"], "train")
    recordings = read_recordings(job.files.data / "train")
    without = set(job.part["base"].get("without", ()))
    cases = [
        case
        for case in read_cases(job.files.data / "train")
        if case.utterance in audible and recordings[case.utterance].speaker not in without
    ]
    if not cases:
        raise InputError("Every training utterance is silent.")
    return cases


def _aligned_frames(job: Job) -> training.AlignedFrames:
    archive = job.features(job.part["features"], "train")
    transition_ids = job.alignments(job.part["aligner"], "train").transition_ids
    keys = [case.key for case in _training_cases(job) if case.key in transition_ids]
    frames, ids = (np.concatenate([table[k] for k in keys]) for table in (archive, transition_ids))
    return frames, ids


def train(job: Job) -> None:
    archive, gaussians = job.features(job.part["features"], "train"), job.part["base"]["gaussians"]
    cases = _training_cases(job)
    if "aligner" in job.part:
        model = training.train_on_alignment(
            job.binding, _aligned_frames(job), gaussians, job.threads
        )
    elif job.part["base"]["kind"] == "gmm":
        frames = np.concatenate([archive[case.utterance] for case in cases])
        model = training.train_gmm(job.binding, frames, gaussians, job.threads)
    else:
        utterances = [(archive[c.utterance], c.transcript) for c in cases if c.transcript]
        beam = aligner.beam_of(job.part)
        model = training.train_hmm(job.binding, utterances, gaussians, job.threads, beam)
    path, parameters = job.files.kaldi_model(job.part), Model(model).parameters()
    with atomic(path) as file:
        file.write(model)
    if len(parameters.weights) == STATES:
        write_text(path.with_name("tree"), tree_text())
    write_base(job.files.base(job.part), parameters)


def tie_mixtures(job: Job) -> None:
    one_state = gmm_part(job.part["features"], job.part["base"]["gaussians"])
    codebook, _ = read_base(job.files.base(one_state))
    _, self_loops = read_base(job.files.base(job.part["aligner"]))
    frames, transition_ids = _aligned_frames(job)
    model = tie(codebook, frames, state_of(transition_ids))
    parameters = Parameters(model.weights, model.means, model.variances, self_loops)
    write_base(job.files.base(job.part), parameters)


def lang(job: Job, set_names: list[str]) -> None:
    cases = (case for name in set_names for case in read_cases(job.files.data / name))
    write_lang(job.files.data / "lang", filter(None, {case.transcript for case in cases}))


def align(job: Job) -> None:
    model = job.binding.Model(job.files.kaldi_model(job.part).read_bytes())
    archive = job.features(job.part["features"], job.set_name)
    cases = [
        case for case in read_cases(job.files.data / job.set_name) if case.utterance in archive
    ]
    graph, beam = lru_cache(maxsize=4096)(compile_graph), aligner.beam_of(job.part)
    found = {}
    for case in progress(cases, "alignments"):
        if not case.transcript:
            continue
        if path := aligner.align(model, graph(case.transcript), archive[case.utterance], beam):
            found[case.key] = path[0]
        else:
            print(f"{case.key} does not align")
    place = job.part, job.set_name, job.shard
    write_archive(job.files.alignments(*place), ((k, a.transition_ids) for k, a in found.items()))
    write_archive(job.files.word_lengths(*place), ((k, a.word_lengths) for k, a in found.items()))

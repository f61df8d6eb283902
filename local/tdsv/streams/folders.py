"""A fusion as a folder: the same in the recipe, where its files are links, and in a bundle."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from tdsv.config.acoustic import AcousticModel
from tdsv.data.lexicon import Lexicon
from tdsv.data.prepared import format_symbols
from tdsv.data.transcript import Word
from tdsv.digests import to_json
from tdsv.errors import InputError
from tdsv.files import atomic, write_text
from tdsv.kaldi.alignment import Alignment
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.sound import Sound
from tdsv.kaldi.topology import Parameters
from tdsv.kaldi.training import equal_alignment
from tdsv.scoring.aligner import load_aligner
from tdsv.scoring.fusion import Fusion
from tdsv.scoring.phone_network import PhoneNetwork
from tdsv.scoring.stream import Heard, Stream
from tdsv.speaker.storage import write_base
from tdsv.streams.kinds import KINDS, stream_class

SETTINGS = "settings.json"
PROBE_S_PER_PHONE = 0.25


def load_stream(folder: Path) -> Stream:
    settings = json.loads((folder / SETTINGS).read_bytes())
    if settings["kind"] not in KINDS:
        raise InputError(f"{folder} is a stream of kind '{settings['kind']}', which tdsv lacks.")
    kind = stream_class(settings["kind"])
    return kind.load(kind.Settings.parse(settings, str(folder)), folder)


def load_fusion(folder: Path, binding: Binding) -> Fusion:
    facts = json.loads((folder / SETTINGS).read_bytes())
    settings = AcousticModel.parse(facts["aligner"], str(folder))
    aligner = load_aligner(settings, folder / "aligner.mdl", folder / "arrays.npz", binding)
    if facts["phone_network"]:
        aligner = replace(aligner, network=PhoneNetwork.read(folder / "phone_network.npz"))
    streams = [load_stream(folder / f"streams{k}") for k in range(facts["streams"])]
    lexicon = Lexicon.open(folder / "lexicon.txt", aligner.phones)
    return Fusion(aligner, streams, lexicon, facts["sample_rate"], binding)


def save_fusion(fusion: Fusion, folder: Path) -> None:
    aligner, mixtures = fusion.aligner, fusion.aligner.mixtures
    facts = {"aligner": aligner.settings, "streams": len(fusion.streams)}
    facts |= {"phone_network": bool(aligner.network), "sample_rate": fusion.sample_rate}
    write_text(folder / SETTINGS, to_json(facts))
    write_text(folder / "phones.txt", format_symbols(aligner.phones))
    write_text(folder / "lexicon.txt", str(fusion.lexicon))
    with atomic(folder / "aligner.mdl") as file:
        file.write(aligner.kaldi.to_bytes())
    parameters = Parameters(
        mixtures.weights, mixtures.means, mixtures.variances, aligner.self_loops
    )
    write_base(folder / "arrays.npz", parameters)
    if aligner.network:
        aligner.network.write(folder / "phone_network.npz")
    for k, stream in enumerate(fusion.streams):
        write_text(folder / f"streams{k}" / SETTINGS, to_json(stream.settings))
        stream.save(folder / f"streams{k}")


def identity(fusion: Fusion) -> str:
    """A digest of the aligner, and of the voiceprint that the fusion makes of a fixed noise.

    So it follows any model, setting or code that changes enrolment, and nothing else: voiceprints
    outlast a new lexicon, cohort or threshold.
    """
    aligner, phones = fusion.aligner, tuple(range(1, len(fusion.aligner.phones)))
    count = round(PROBE_S_PER_PHONE * len(phones) * fusion.sample_rate)
    noise = np.random.RandomState(0).uniform(-0.1, 0.1, count).astype(np.float32)
    sound, text = Sound(noise, fusion.sample_rate, fusion.binding), (((Word("", (phones,)),),),)
    ids = equal_alignment(text, len(sound.features(aligner.settings.features)))
    excerpt = sound.excerpt(aligner.settings.features)
    probe = Heard(sound, excerpt, text, Alignment(ids, np.array([len(phones)])), [""])
    found = hashlib.sha256(aligner.kaldi.to_bytes() + to_json(aligner.settings).encode())
    voice = fusion.enroll([probe])
    for record in aligner.network.layers if aligner.network else (), voice.quality, *voice.records:
        for array in record:
            found.update(np.asarray(array).tobytes())
    return found.hexdigest()[:16]

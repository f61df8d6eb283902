"""The default binding. `_kalpy` is imported directly: kalpy's own modules take seconds to load."""

import ctypes
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import Any

import numpy as np

from tdsv.errors import InputError
from tdsv.kaldi.binding import Options
from tdsv.kaldi.topology import Parameters, stay_id

try:
    from _kalpy import decoder, feat, fstext, gmm, hmm, matrix, util
except ModuleNotFoundError:
    raise InputError(
        "Kaldi's packages are missing, and pip cannot supply them. Add them to a conda environment:"
        "\n  micromamba install -c conda-forge 'kaldi=5.5.1172=cpu*' kalpy=0.9"
        "\ntdsv runs only on Linux on x86-64: kalpy has no build for Linux on Arm."
    ) from None

# Fixed, so that statistics are summed in the same order on any number of cores.
ACCUMULATOR_CHUNKS = 8


def _matrix(array: np.ndarray) -> Any:
    result = matrix.FloatMatrix()
    result.from_numpy(array)
    return result


def mfcc(samples: np.ndarray, options: Options, warp: float) -> np.ndarray:
    config = feat.MfccOptions()
    for name, value in options.items():
        group, _, field = name.rpartition(".")
        setattr(attrgetter(group)(config) if group else config, field, value)
    signal, cepstra = matrix.FloatVector(), matrix.FloatMatrix()
    signal.from_numpy(samples)
    feat.Mfcc(config).ComputeFeatures(signal, config.frame_opts.samp_freq, warp, cepstra)
    return np.array(cepstra.numpy())


def add_deltas(features: np.ndarray, order: int) -> np.ndarray:
    config = feat.DeltaFeaturesOptions()
    config.order = order
    return np.array(feat.compute_deltas(config, _matrix(features)).numpy())


class Model:
    """Kaldi is given descriptors, never paths, in which it would look for pipes and offsets."""

    def __init__(self, content: bytes) -> None:
        self._transitions, self._mixtures = hmm.TransitionModel(), gmm.AmDiagGmm()
        binary = content.startswith(b"\0B")
        with tempfile.TemporaryFile() as file:
            file.write(content)
            file.seek(0)
            source = util.Input()
            source.Open(f"/dev/fd/{file.fileno()}", binary)
            self._transitions.Read(source.Stream(), binary)
            self._mixtures.Read(source.Stream(), binary)
            source.Close()

    def to_bytes(self) -> bytes:
        with tempfile.TemporaryFile() as file:
            sink = util.Output(f"/dev/fd/{file.fileno()}", True)
            self._transitions.Write(sink.Stream(), True)
            self._mixtures.Write(sink.Stream(), True)
            if not sink.Close():
                raise OSError(f"Kaldi could not write a model to {tempfile.gettempdir()}")
            file.seek(0)
            return file.read()

    def parameters(self) -> Parameters:
        mixtures = [self._mixtures.GetPdf(state) for state in range(self._mixtures.NumPdfs())]
        shape = (len(mixtures), max(m.NumGauss() for m in mixtures), self._mixtures.Dim())
        weights, means = np.zeros(shape[:2], np.float32), np.zeros(shape, np.float32)
        variances = np.ones(shape, np.float32)
        for state, mixture in enumerate(mixtures):
            used = np.s_[state, : mixture.NumGauss()]
            weights[used] = mixture.weights().numpy()
            variances[used] = 1 / mixture.inv_vars().numpy()
            means[used] = mixture.means_invvars().numpy() * variances[used]
        stay = [self._transitions.GetTransitionProb(stay_id(s)) for s in range(len(mixtures))]
        return Parameters(weights, means, variances, np.array(stay))

    def align(
        self, graph: bytes, features: np.ndarray, options: Options, loglikes: np.ndarray | None
    ) -> tuple[Sequence[int], Sequence[int]] | None:
        fst = fstext.VectorFst.from_string(graph)
        frames = _matrix(features if loglikes is None else loglikes)
        scales = options["transition_scale"], options["self_loop_scale"]
        hmm.AddTransitionProbs(self._transitions, [], *scales, fst)
        scoring = options["acoustic_scale"], options["log_sum_exp_prune"]
        if loglikes is None:
            decodable = gmm.DecodableAmDiagGmmScaled(
                self._mixtures, self._transitions, frames, *scoring
            )
        else:
            decodable = decoder.DecodableMatrixScaledMapped(self._transitions, frames, scoring[0])
        for beam in options["beams"]:
            config = decoder.FasterDecoderOptions()
            config.beam, config.min_active = beam, options["min_active"]
            config.max_active = options["max_active"]
            search = decoder.FasterDecoder(fst, config)
            search.Decode(decodable)
            if search.ReachedFinal():
                return fstext.GetLinearSymbolSequence(search.GetBestPath()[1])[:2]
        return None

    def reestimate(
        self,
        frames: np.ndarray,
        transition_ids: np.ndarray,
        transition_counts: np.ndarray,
        options: Options,
        threads: int,
    ) -> float:
        def accumulate(rows: np.ndarray, ids: np.ndarray) -> tuple[Any, float]:
            part = gmm.AccumAmDiagGmm()
            part.init(self._mixtures)
            loglike = part.acc_stats(self._mixtures, self._transitions, ids.tolist(), _matrix(rows))
            return part, loglike

        chunks = min(ACCUMULATOR_CHUNKS, len(frames))
        pieces = np.array_split(frames, chunks), np.array_split(transition_ids, chunks)
        with ThreadPoolExecutor(threads) as pool:
            (total, *parts), loglikes = zip(*pool.map(accumulate, *pieces), strict=True)
        for part in parts:
            total.Add(1.0, part)
        ctypes.CDLL(None).srand(1 + options["seed"])  # Kaldi splits Gaussians with C's rand()
        self._mixtures.mle_update(total, **{k: v for k, v in options.items() if k != "seed"})
        counts = matrix.DoubleVector()
        counts.from_numpy(transition_counts.astype(np.float64))
        self._transitions.mle_update(counts)
        return sum(loglikes)

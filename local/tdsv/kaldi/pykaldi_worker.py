"""The pykaldi binding, run as a script by the Python 3.7 of workflow/envs/pykaldi.yaml.

It holds no option and no schedule: both arrive with each call. pykaldi is imported where it is
used, because the main environment imports this file for `send` and `receive`.
"""

from __future__ import annotations

import ctypes
import pickle
import sys
from operator import attrgetter
from typing import IO, Any

import numpy as np


def send(pipe: IO[bytes], message: Any) -> None:
    # NumPy 1 cannot load NumPy 2's pickles, so arrays travel as plain values.
    class Pickler(pickle.Pickler):
        def persistent_id(self, item: Any) -> Any:
            is_array = isinstance(item, np.ndarray)
            return (item.tobytes(), item.dtype.str, item.shape) if is_array else None

    Pickler(pipe, protocol=4).dump(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, array: Any) -> np.ndarray:
            return np.frombuffer(array[0], array[1]).reshape(array[2]).copy()

    return Unpickler(pipe).load()


class Worker:
    def mfcc(self, samples: np.ndarray, options: dict[str, Any], warp: float) -> np.ndarray:
        from kaldi.feat.mfcc import Mfcc, MfccOptions
        from kaldi.matrix import Vector

        config = MfccOptions()
        for name, value in options.items():
            group, _, field = name.rpartition(".")
            setattr(attrgetter(group)(config) if group else config, field, value)
        rate = config.frame_opts.samp_freq
        return Mfcc(config).compute_features(Vector(samples), rate, warp).numpy()

    def add_deltas(self, features: np.ndarray, order: int) -> np.ndarray:
        from kaldi.feat.functions import DeltaFeaturesOptions, compute_deltas
        from kaldi.matrix import Matrix

        return compute_deltas(DeltaFeaturesOptions(order), Matrix(features)).numpy()

    def load(self, content: bytes) -> None:
        from kaldi.base.io import init_kaldi_input_stream, istringstream
        from kaldi.gmm.am import AmDiagGmm
        from kaldi.hmm import TransitionModel

        stream = istringstream.from_str(content)
        binary = init_kaldi_input_stream(stream)
        self.transitions = TransitionModel().read(stream, binary)
        self.mixtures = AmDiagGmm().read(stream, binary)

    def to_bytes(self) -> bytes:
        from kaldi.base.io import init_kaldi_output_stream, ostringstream

        stream = ostringstream()
        init_kaldi_output_stream(stream, True)
        self.transitions.write(stream, True)
        self.mixtures.write(stream, True)
        return stream.to_bytes()

    def align(
        self, graph: bytes, features: np.ndarray, options: dict[str, Any], loglikes: Any
    ) -> Any:
        from kaldi.decoder import DecodableMatrixScaledMapped, FasterDecoder, FasterDecoderOptions
        from kaldi.fstext import StdVectorFst, utils
        from kaldi.gmm.am import DecodableAmDiagGmmScaled
        from kaldi.hmm import add_transition_probs
        from kaldi.matrix import Matrix

        fst = StdVectorFst.from_bytes(graph)
        frames = Matrix(features if loglikes is None else loglikes)
        scales = options["transition_scale"], options["self_loop_scale"]
        add_transition_probs(self.transitions, [], *scales, fst)
        scoring = options["acoustic_scale"], options["log_sum_exp_prune"]
        if loglikes is None:
            decodable = DecodableAmDiagGmmScaled(self.mixtures, self.transitions, frames, *scoring)
        else:
            decodable = DecodableMatrixScaledMapped(self.transitions, frames, scoring[0])
        for beam in options["beams"]:
            config = FasterDecoderOptions()
            config.beam, config.min_active = beam, options["min_active"]
            config.max_active = options["max_active"]
            decoder = FasterDecoder(fst, config)
            decoder.decode(decodable)
            if decoder.reached_final():
                return utils.get_linear_symbol_sequence(decoder.get_best_path())[:2]
        return None

    def reestimate(
        self, frames: np.ndarray, ids: np.ndarray, counts: np.ndarray, options: dict[str, Any]
    ) -> float:
        from kaldi.gmm import GmmUpdateFlags, MleDiagGmmOptions
        from kaldi.gmm.am import AccumAmDiagGmm, mle_am_diag_gmm_update
        from kaldi.hmm import MleTransitionUpdateConfig
        from kaldi.matrix import DoubleVector, Matrix, Vector

        sums, rows = AccumAmDiagGmm(), Matrix(frames)
        sums.init(self.mixtures, GmmUpdateFlags.ALL)
        states = np.array([self.transitions.transition_id_to_pdf(i) for i in ids.tolist()])
        for row, state in enumerate(states.tolist()):
            sums.accumulate_for_gmm(self.mixtures, rows.row(row), state, 1.0)
        config = MleDiagGmmOptions()
        config.min_gaussian_occupancy = options["min_gaussian_occupancy"]
        mle_am_diag_gmm_update(config, sums, GmmUpdateFlags.ALL, self.mixtures)
        if options["mixup"]:
            occupancy = Vector(np.bincount(states, minlength=self.mixtures.num_pdfs()))
            split = (options[key] for key in ("mixup", "perturb_factor", "power", "min_count"))
            ctypes.CDLL(None).srand(1 + options["seed"])  # Kaldi splits Gaussians with C's rand()
            self.mixtures.split_by_count(occupancy, *split)
        self.transitions.mle_update(DoubleVector(counts), MleTransitionUpdateConfig())
        return sums.tot_log_like()


def serve() -> None:
    worker = Worker()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments = receive(sys.stdin.buffer)
        send(sys.stdout.buffer, getattr(worker, function)(*arguments))


if __name__ == "__main__":
    serve()

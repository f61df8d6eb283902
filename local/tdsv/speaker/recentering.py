"""Cepstral mean subtraction that knows what was said."""

from collections.abc import Sequence

from tdsv.speaker.baum_welch import AlignedFeatures
from tdsv.speaker.mixtures import Mixtures


def recentered(base: Mixtures, utterances: Sequence[AlignedFeatures]) -> list[AlignedFeatures]:
    """x - mean(x - mu_s) over the speech frames, where mu_s is the mean of x's aligned state.

    The plain mean of a short utterance depends on its words as much as on its channel.
    """
    result = []
    for features, alignment in utterances:
        speech, usual = features, base.state_means[0]
        if alignment:
            speech, states = features[alignment.is_speech], alignment.states[alignment.is_speech]
            usual = base.state_means[base.own_states(states)]
        result.append((features - (speech - usual).mean(0), alignment))
    return result

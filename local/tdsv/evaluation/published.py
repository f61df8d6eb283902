"""The papers' own results, in percent, to show beside ours.

Toledano, Esteve-Elizalde, Gonzalez-Rodriguez, Fernandez-Pozo and Hernandez Gomez, "Phoneme and
Sub-phoneme T-Normalization for Text-Dependent Speaker Recognition", slides, Odyssey 2008.

Matsui and Furui, "Similarity Normalization Method for Speaker Verification Based on A Posteriori
Probability", Tables I and II.
"""

TOLEDANO = "Toledano et al. (2008) on YOHO"
MATSUI = "Matsui and Furui on their own corpus of 30 speakers"

# EER by enrolment utterances and adaptation.
ENROLLMENT_SIZE = {
    6: {"mllr": 4.6, "baum-welch": 5.6},
    24: {"mllr": 2.1, "baum-welch": 3.2},
    96: {"mllr": 0.9, "baum-welch": 1.9},
}

# EER by passes and Gaussians per state, with 6 enrolment utterances.
BAUM_WELCH_GRID = {
    1: {1: 5.6, 2: 6.0, 3: 6.8, 4: 7.3, 5: 7.4},
    4: {1: 6.4, 2: 7.9, 3: 10.0, 4: 14.4, 5: 16.6},
}

# EER by regression classes and Gaussians per state, with 6 enrolment utterances.
MLLR_GRID = {
    1: {5: 6.5, 10: 6.0, 20: 5.9, 40: 5.8, 80: 5.6},
    2: {5: 5.3, 10: 4.8, 20: 4.7, 40: 4.6, 80: 4.3},
    4: {5: 9.1, 10: 5.6, 20: 4.8, 40: 4.5, 80: 4.2},
    8: {5: 9.1, 10: 5.4, 20: 5.1, 40: 4.6, 80: 4.2},
    16: {5: 9.1, 10: 5.4, 20: 4.9, 40: 4.7, 80: 4.2},
    32: {5: 9.1, 10: 5.4, 20: 4.9, 40: 4.7, 80: 4.2},
}

# By T-Norm unit: each rate with its relative improvement.
TNORM = {
    "none": {"eer": (4.82, 0.0), "fr_at_fa1": (16.28, 0.0)},
    "utterance": {"eer": (5.01, -3.9), "fr_at_fa1": (17.45, -7.2)},
    "phone": {"eer": (3.91, 18.9), "fr_at_fa1": (12.17, 25.2)},
    "state": {"eer": (3.85, 20.1), "fr_at_fa1": (11.81, 27.5)},
}

# The figures below are in this order. `gmm` is text-independent and `tied` text-prompted.
POOLED_METHODS = ("without", "Σ", "Method A", "Method B")

POOLED_BY_SESSION = {
    "gmm": {
        "T1": (3.0, 0.6, 0.8, 0.8),
        "T2": (4.1, 1.3, 2.2, 1.7),
        "T3": (4.9, 1.9, 2.6, 2.0),
        "T4": (5.0, 2.7, 1.7, 1.9),
    },
    "tied": {
        "T1": (1.8, 1.8, 0.6, 0.8),
        "T2": (4.0, 1.5, 1.2, 2.1),
        "T3": (3.7, 2.2, 1.1, 1.2),
        "T4": (2.1, 3.0, 1.4, 1.3),
    },
}

POOLED_BY_POPULATION = {
    "gmm": {"separate": (4.3, 1.6, 1.8, 1.6), "common": (3.2, None, 1.2, 0.6)},
    "tied": {"separate": (2.9, 2.1, 1.1, 1.4), "common": (2.2, None, 0.9, 0.6)},
}

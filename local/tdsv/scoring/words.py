"""Were the prompted words said? Each must hold its own against what might have been said instead.

The check sees only tables of (frames, states) log-likelihoods: the aligner's, and those of any
number of models adapted to the claimed speaker. Costs are in the unit of `scoring.points`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdsv.data.transcript import Word
from tdsv.kaldi.topology import STATES_PER_PHONE
from tdsv.scoring.order import order_margin, rushed_share
from tdsv.scoring.paths import Phones, free_path, phones_on
from tdsv.scoring.points import points
from tdsv.scoring.rivals import Place, Rivals
from tdsv.scoring.slips import Detour, Kind, Search

# Free speech pays for each phone, and for each frame when it stands for a word. A pause may hold
# it at a higher price, as it does a breath.
PHONE_COST, FREE_FRAME_COST, PAUSE_FRAME_COST = 8.0, 3.0, 6.0
# Between these levels, a frame goes from no evidence of an added word to full evidence. Fainter
# sounds are breaths, echoes or the background.
FAINT_DB = (-27, -14)
# What a slip among the rivals must gain over the prompt to be believed.
SLIP_COSTS: dict[Kind, float] = {"replaced": 52, "dropped": 28, "added": 42, "swapped": 40}
# On top: for a number of another kind, as SIX for SIXTY, and for other vocabularies, such as
# letters. Right prompts lose to these far more often.
OTHER_KIND_COST, NOT_NUMBERS_COST = 15.0, 35.0
# A prompt of few words has few chances to lose by accident, so this over their number comes off
# its margins against free speech.
BREVITY_COST = 35.0
# The part of a prompt's shortfall from free speech that does not count, for a lip smack or such.
SLACK, ENROLMENT_SLACK = 20.0, 50.0
ORDER_WEIGHT, RUSHED_WEIGHT = 0.37, 1.8  # in the shortfall by which an attempt is judged
# An enrolment recording may fall this much further short than the speaker's usual one, up to a cap.
ACCENT_MARGIN, MAX_ENROLMENT_SHORTFALL = 0.9, 2.9
POINTS_PER_NAT = 20.0
MIN_SLIP_FRAMES = 20  # shown for an added word, for which the alignment may have left no room


@dataclass(frozen=True)
class Tolerance:
    """Towards free speech, which always explains a voice a little better than the dictionary."""

    open_cost: float = 70.0  # what a slip that is not among the rivals must gain
    shortfall: float = 2.3  # how far the whole prompt may fall short, for each frame of speech


@dataclass(frozen=True)
class LikeliestSlip:
    kind: Kind
    position: int  # of the word; an added one comes before it, or after the last
    expected: tuple[str, ...]
    words: tuple[str, ...]  # what was heard instead, if it is among the rivals
    phones: Phones  # and otherwise
    start: int  # in frames
    end: int


@dataclass(frozen=True)
class WordCheck:
    score: float  # below 0, something else was said
    is_other_text: bool  # the prompt fails as a whole
    slip: LikeliestSlip
    open_gain: float  # of the best slip that is not among the rivals
    shortfall: float


class _Hearing:
    """The prompt and free speech, each on its best path."""

    def __init__(
        self,
        table: np.ndarray,
        prompt: Sequence[Place],
        rivals: Sequence[Word],
        levels_db: np.ndarray | float = 0.0,
    ) -> None:
        self.path = free_path(table, PHONE_COST)
        free = table[np.arange(len(table)), self.path]
        pause = np.maximum(table[:, :STATES_PER_PHONE].max(1), free - PAUSE_FRAME_COST)
        faint_cost = (free - pause) * np.interp(levels_db, FAINT_DB, (1, 0))
        self.search = Search(table, pause, free - FREE_FRAME_COST, faint_cost, prompt, rivals)
        self._shortfall = float(np.maximum(free, pause).sum(dtype=np.float64)) - self.search.total
        aligned_frames = sum(place.end - place.start for place in prompt)
        self.speech_frames = max(aligned_frames, int((self.path >= STATES_PER_PHONE).sum()))

    def shortfall(self, slack: float) -> float:
        """Of the prompt from free speech, for each frame of speech."""
        return (self._shortfall - slack) / self.speech_frames


def enrolment_shortfall(
    aligner: np.ndarray, adapted: Sequence[np.ndarray], prompt: Sequence[Place]
) -> float:
    """Enrolment asks only whether the text fits as a whole: a slip of one word does no harm."""
    return _Hearing(points(aligner, adapted), prompt, ()).shortfall(ENROLMENT_SLACK)


def other_texts(shortfalls: Sequence[float], tolerance: Tolerance) -> list[int]:
    """Which of a speaker's enrolment recordings are not of their text."""
    for_accent = min(float(np.median(shortfalls)) + ACCENT_MARGIN, MAX_ENROLMENT_SHORTFALL)
    limit = max(tolerance.shortfall, for_accent if len(shortfalls) > 2 else 0)
    return [i for i, shortfall in enumerate(shortfalls) if shortfall > limit]


def check_words(
    aligner: np.ndarray,
    adapted: Sequence[np.ndarray],
    prompt: Sequence[Place],
    rivals: Rivals,
    tolerance: Tolerance,
    levels_db: np.ndarray | float = 0.0,
) -> WordCheck:
    """The smallest margin of the prompt: over any one slip, and as a whole over free speech.

    `levels_db` is each frame's, against the loud ones.
    """
    table = points(aligner, adapted)
    hearing = _Hearing(table, prompt, rivals.words, levels_db)
    known, brevity = hearing.search.known, BREVITY_COST / len(prompt)
    among_rivals, in_open_text = [], []
    for detour in hearing.search.detours():
        if detour.heard is not None and all(known[_words_around(detour)]):
            among_rivals.append((_cost(detour, prompt, rivals.numbers) - detour.gain, detour))
        elif not detour.heard or detour.kind == "swapped":
            in_open_text.append((tolerance.open_cost - brevity - detour.gain, detour))
    named = min(among_rivals, default=(np.inf, None), key=lambda pair: pair[0])
    unnamed = min(in_open_text, key=lambda pair: pair[0])
    # A word says more than phones do, so a slip among the rivals is told whenever there is one.
    told = named[1] if named[1] and named[0] < max(0, unnamed[0]) else unnamed[1]
    shortfall = hearing.shortfall(SLACK) - ORDER_WEIGHT * order_margin(table, prompt)
    shortfall += RUSHED_WEIGHT * rushed_share(prompt)
    whole = (tolerance.shortfall - shortfall) * hearing.speech_frames - brevity
    score = min(named[0], unnamed[0], whole) / POINTS_PER_NAT
    slip = _describe(told, prompt, hearing.path)
    return WordCheck(score, whole < 0, slip, unnamed[1].gain, shortfall)


def fit_tolerance(honest: np.ndarray) -> Tolerance:
    """The usual one, unless the cohort strays further from the dictionary, as learners do.

    `honest` has a row of `open_gain` and `shortfall` for each check of a right prompt.
    """
    gain, shortfall = np.quantile(honest, 0.95, axis=0).tolist()
    return Tolerance(
        max(Tolerance.open_cost, 2.5 * gain), max(Tolerance.shortfall, 1.2 * shortfall)
    )


def free_phones(aligner: np.ndarray) -> Phones:
    """What is heard without a prompt."""
    return phones_on(free_path(points(aligner, ()), PHONE_COST))


def _words_around(detour: Detour) -> slice:
    """The words that a slip changes; for an added one, its neighbours."""
    i = detour.position
    if detour.kind == "added":
        return slice(max(0, i - 1), i + 1)
    return slice(i, i + 2 if detour.kind == "swapped" else i + 1)


def _cost(detour: Detour, prompt: Sequence[Place], numbers: Sequence[Sequence[str]]) -> float:
    involved = {*(detour.heard or ()), *(p.word.spelling for p in prompt[_words_around(detour)])}
    if not involved <= set[str]().union(*numbers):
        return SLIP_COSTS[detour.kind] + NOT_NUMBERS_COST
    if detour.kind == "replaced" and not any(involved <= set(kind) for kind in numbers):
        return SLIP_COSTS[detour.kind] + OTHER_KIND_COST
    return SLIP_COSTS[detour.kind]


def _describe(detour: Detour, prompt: Sequence[Place], path: np.ndarray) -> LikeliestSlip:
    kind, i, changed = detour.kind, detour.position, prompt[_words_around(detour)]
    start, end = changed[0].start, changed[-1].end
    if kind == "added":
        start, end = prompt[i - 1].end if i else 0, prompt[i].start if prompt[i:] else len(path)
        widening = max(0, MIN_SLIP_FRAMES - (end - start)) // 2
        start, end, changed = max(0, start - widening), min(len(path), end + widening), []
    phones = phones_on(path[start:end]) if detour.heard is None else ()
    if kind == "added" and not (phones or detour.heard):  # no more than a pause: blame a neighbour
        return _describe(detour._replace(kind="replaced", position=max(0, i - 1)), prompt, path)
    if kind == "replaced" and not (phones or detour.heard):
        kind = "dropped"
    expected = tuple(place.word.spelling for place in changed)
    return LikeliestSlip(kind, i, expected, detour.heard or (), phones, start, end)

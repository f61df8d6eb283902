"""A decision, shown on its audio: as a picture, or as a Praat TextGrid."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten

import numpy as np

from tdsv.errors import InputError
from tdsv.files import atomic, write_text
from tdsv.verifier.decision import Decision, Segment

PICTURES = ("png", "svg", "pdf")
FOR, AGAINST = "#0072b2", "#d55e00"
WINDOW_S, MAX_COLUMNS, RANGE_DB = 0.016, 4000, 60
LOWEST_FIT_SHOWN = -16.0  # fixed, so that a good fit and a bad one look different

Interval = tuple[float, float, str]


def _intervals(segments: Sequence[Segment], label: str, duration_s: float) -> Iterator[Interval]:
    """Praat wants the whole time covered, so pauses become empty intervals."""
    now = 0.0
    for segment in segments:
        if segment.start_s > now:
            yield now, segment.start_s, ""
        yield segment.start_s, segment.end_s, label.format(segment)
        now = segment.end_s
    if duration_s - now > 1e-3:
        yield now, duration_s, ""


def textgrid(decision: Decision, duration_s: float) -> str:
    tiers = {
        "words": (decision.words, "{0.label}"),
        "phones": (decision.phones, "{0.label}"),
        "contribution": (decision.phones, "{0.contribution:+.3f}"),
        "fit": (decision.phones, "{0.fit:.1f}"),
    }
    if slip := decision.slip:
        marked = Segment(str(slip), slip.start_s, slip.end_s, 0.0, 0.0)
        tiers["slip"] = (marked,), "{0.label}"
    span = f"xmin = 0\nxmax = {duration_s}"
    lines = ['File type = "ooTextFile"\nObject class = "TextGrid"\n', span, "tiers? <exists>"]
    lines += [f"size = {len(tiers)}", "item []:"]
    for number, (name, (segments, label)) in enumerate(tiers.items(), 1):
        intervals = list(_intervals(segments, label, duration_s))
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"', span]
        lines += [f"intervals: size = {len(intervals)}"]
        for k, (start_s, end_s, text) in enumerate(intervals, 1):
            quoted = text.replace('"', '""')
            lines += [
                f"intervals [{k}]:",
                f"xmin = {start_s}",
                f"xmax = {end_s}",
                f'text = "{quoted}"',
            ]
    return "\n".join(lines) + "\n"


def _spectrogram_db(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    length = round(WINDOW_S * sample_rate)
    emphasized = np.pad(samples[1:] - 0.97 * samples[:-1], length // 2 + 1)
    shift = max(length // 8, len(samples) // MAX_COLUMNS)
    frames = np.lib.stride_tricks.sliding_window_view(emphasized, length)[::shift]
    return 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(length), 4 * length)).T + 1e-9)


def _draw(
    path: Path, decision: Decision, samples: np.ndarray, sample_rate: int, chance_fit: float
) -> None:
    from matplotlib.figure import Figure

    duration_s = len(samples) / sample_rate
    figure = Figure(figsize=(np.clip(3.5 * duration_s, 9, 60), 6.5), layout="constrained")
    sound, labels, voice, fit = figure.subplots(4, sharex=True, height_ratios=[4, 1, 2, 1.5])
    verdict = "Accepted" if decision.accepted else f"Rejected: {decision.reason}"
    sound.set_title(
        f"{verdict}.  Score {decision.score:.2f}, threshold {decision.threshold:.2f}  "
        f"(voice {decision.speaker_score:.2f}, words {decision.text_score:.2f})",
        loc="left",
    )
    terms = ",  ".join(f"{term.label} {term.contribution:+z.2f}" for term in decision.terms)
    voice.set_title(terms and f"The voice score is the sum of:  {terms}", loc="left", size=9)
    if decision.problem:
        figure.supxlabel(f"Problem: {decision.problem}", color=AGAINST)
    if slip := decision.slip:
        for axes in sound, labels, voice, fit:
            axes.axvspan(slip.start_s, slip.end_s, color=AGAINST, alpha=0.2, lw=0, zorder=3)
        figure.supxlabel(shorten(f"Marked: {slip}", 110), color=AGAINST, parse_math=False)
    levels, extent = _spectrogram_db(samples, sample_rate), (0, duration_s, 0, sample_rate / 2000)
    lowest = max(levels.max(), -60) - RANGE_DB
    limits = {"vmin": lowest, "vmax": lowest + RANGE_DB}
    sound.imshow(levels, "gray_r", origin="lower", aspect="auto", extent=extent, **limits)
    sound.set_ylabel("kHz")
    for row, segments in enumerate((decision.phones, decision.words)):
        for s in segments:
            labels.barh(
                row, s.end_s - s.start_s, 1, s.start_s, color="#eee", edgecolor="#999", lw=0.5
            )
            turn = 90 * (not row and s.end_s - s.start_s < 0.06)
            style = {"ha": "center", "va": "center", "size": 7 + 2 * row, "parse_math": False}
            labels.text((s.start_s + s.end_s) / 2, row, s.label, rotation=turn, **style)
    labels.set(yticks=[0, 1], yticklabels=["phones", "words"], ylim=(-0.5, 1.5))
    for s in decision.phones:
        bar = {"width": s.end_s - s.start_s, "align": "edge", "edgecolor": "white", "lw": 0.5}
        voice.bar(s.start_s, s.contribution, color=FOR if s.contribution > 0 else AGAINST, **bar)
        fit.bar(s.start_s, s.fit, color="#777", **bar)
    voice.axhline(0, color="black", lw=0.6)
    voice.set_ylabel("contribution to\nthe voice score")
    fit.axhline(chance_fit, color="black", lw=0.6, ls="--")
    fit.set_ylim(LOWEST_FIT_SHOWN, 0)
    fit.set_yticks([0, chance_fit, -10, -15], ["best: 0", "chance", "−10", "−15"])
    fit.set(ylabel="fit to the phone\n(log posterior)", xlabel="seconds", xlim=(0, duration_s))
    with atomic(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)


def write_explanation(
    path: Path, decision: Decision, samples: np.ndarray, sample_rate: int, states: int
) -> None:
    """`states` is how many the aligner has, which sets the fit that chance gives."""
    if path.suffix.lower() == ".textgrid":
        write_text(path, textgrid(decision, len(samples) / sample_rate))
    elif path.suffix[1:].lower() in PICTURES:
        _draw(path, decision, samples, sample_rate, -np.log(states))
    else:
        raise InputError(
            f"{path}: an explanation's name ends in .TextGrid, .{', .'.join(PICTURES)}."
        )

from pathlib import Path

from tdsv.data.prepared import read_cases, read_models, read_recordings
from tdsv.files import write_text
from tdsv.kaldi.bindings import open_binding
from tdsv.scoring.fusion import Voice
from tdsv.stages.enrolments import usable_lists
from tdsv.stages.hearing import hear
from tdsv.stages.shards import progress, share
from tdsv.streams.folders import load_fusion
from tdsv.streams.records import write_voices


def enroll_fusion(
    *,
    models: Path,
    audio: Path,
    cases: Path,
    fusion: Path,
    pykaldi: list[Path],
    voices: Path,
    skipped: Path,
    utterances: int | None,
    set_name: str,
    shard: str,
) -> None:
    system, recordings = load_fusion(fusion, open_binding(pykaldi)), read_recordings(audio)
    lists = share(list(read_models(models).items()), shard)
    case_of, rows = {case.key: case for case in read_cases(cases)}, []
    enrolled: dict[str, Voice] = {}
    for name, own in progress(lists, "models"):
        heard, silent = hear(system, (case_of[u] for u in own[:utterances]), recordings)
        for utterance in sorted(set(own[:utterances]) - heard.keys()):
            reason = "silent" if utterance in silent else "does not align"
            rows.append(f"{set_name}\t{utterance}\t{reason}\n")
        if usable := usable_lists({name: own}, recordings, heard, utterances).get(name):
            enrolled[name] = system.enroll([heard[utterance] for utterance in usable])

    speaker_of = {name: recordings[own[0]].speaker for name, own in lists if name in enrolled}
    write_voices(voices, speaker_of, enrolled.values())
    write_text(skipped, "".join(rows))

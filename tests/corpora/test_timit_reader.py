import numpy as np
import pytest
import soundfile

from running import prepare
from tdsv.corpora.timit import read_phones
from tdsv.data.inputs import Inputs
from tdsv.data.lexicon import CMU_PHONES
from tdsv.data.prepared import read_cases
from tdsv.errors import InputError

LABELS = "h# q ao tcl ch ix zh pau dcl d el kcl epi s dx h#"


def write_timit(root, case=str.upper, doubled=False, labels=LABELS):
    for name in (
        "train/dr1/fabc0/sa1",
        "train/dr1/fabc0/sx1",
        "train/dr2/mdef0/si2",
        "test/dr1/mxyz0/sx3",
    ):
        audio = root / case(f"{name}.wav")
        audio.parent.mkdir(parents=True, exist_ok=True)
        samples = np.sin(np.arange(16000) * int(name[-1]) / 10) / 2
        soundfile.write(audio, samples, 16000, format="NIST")
        if doubled:
            soundfile.write(f"{audio}.wav", samples, 16000)
        rows = (f"{800 * i} {800 * i + 800} {label}\n" for i, label in enumerate(labels.split()))
        (root / case(f"{name}.phn")).write_text("".join(rows))
        (root / case(f"{name}.txt")).write_text("0 16000 Not in any lexicon: zorblat.\n")


def prepare_timit(path, out):
    corpus = {"kind": "kaldi", "train": {"kind": "timit", "path": str(path)}}
    return prepare({"sample_rate": 8000, "corpus": corpus}, out)


def test_every_layout_gives_the_same_data(tmp_path):
    write_timit(tmp_path / "upper")
    write_timit(tmp_path / "lower/timit", str.lower)
    write_timit(tmp_path / "doubled/data", doubled=True)
    upper, *others = (
        prepare_timit(tmp_path / n, tmp_path / "out") for n in ("upper", "lower", "doubled")
    )
    assert others == [upper, upper]
    first, second = read_cases(tmp_path / "out/train/cases.json")
    assert (first.key, second.key) == ("fabc0-sx1", "mdef0-si2")
    stretches = [[CMU_PHONES[p] for p in word.pronunciations[0]] for [[word]] in first.transcript]
    assert stretches == [["AO", "CH", "IH", "ZH"], ["D", "AH", "L", "K", "S", "D"]]


def test_merged_segments_still_tile_the_recording(tmp_path):
    write_timit(tmp_path)
    segments = read_phones(tmp_path / "TRAIN/DR1/FABC0/SX1.PHN", Inputs())
    starts = [0, 1, 3, 5, 6, 7, 8, 10, 10.5, 11, 12, 14, 15]
    assert [20 * s.start_s for s in segments] == pytest.approx(starts)
    assert [20 * s.end_s for s in segments] == pytest.approx([*starts[1:], 16])


def test_wrong_folders_and_labels_are_named(tmp_path):
    with pytest.raises(InputError, match="TIMIT is not here"):
        prepare_timit(tmp_path / "timit", tmp_path / "out")
    write_timit(tmp_path / "timit", labels="h# xx aa")
    with pytest.raises(InputError, match="SX1.PHN:2: .*61 labels"):
        prepare_timit(tmp_path / "timit", tmp_path / "out")


def test_the_real_sample_covers_all_phones(corpora, tmp_path):
    if not (corpora / "timit-sample").is_dir():
        pytest.skip("the TIMIT sample is not among the corpora")
    assert prepare_timit(corpora / "timit-sample", tmp_path).sets["train"]["utterances"] == 16 * 8
    words = [
        word for case in read_cases(tmp_path / "train/cases.json") for [[word]] in case.transcript
    ]
    assert {phone for word in words for phone in word.pronunciations[0]} == set(range(1, 40))


def test_nltks_layout_with_sphere_twins_gives_the_same_data(tmp_path):
    write_timit(tmp_path / "timit", str.lower)
    expected = prepare_timit(tmp_path / "timit", tmp_path / "out")
    flat = tmp_path / "nltk_data/corpora/timit"
    flat.mkdir(parents=True)
    for folder in list(tmp_path.glob("timit/train/*/*")):
        folder.rename(flat / f"{folder.parent.name}-{folder.name}")
    for audio in list(flat.glob("*/*.wav")):
        twin = audio.rename(audio.with_suffix(".sph"))
        soundfile.write(audio, *soundfile.read(twin, dtype="int16"))
    for path in flat, tmp_path / "nltk_data":
        assert prepare_timit(path, tmp_path / "out") == expected
    assert (tmp_path / "out/train/spk2gender").read_text() == "fabc0 f\nmdef0 m\n"

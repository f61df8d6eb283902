from pathlib import Path

from tdsv.data.prepared import format_symbols, read_cases, read_symbols
from tdsv.files import atomic, write_text
from tdsv.kaldi.lang import lexicon_fst
from tdsv.kaldi.topology import STATES_PER_PHONE, topology_text


def lang(*, cases: list[Path], phones: Path, fst: Path, words: Path, topology: Path) -> None:
    transcripts = {case.transcript for path in cases for case in read_cases(path)}
    content, spellings = lexicon_fst(filter(None, transcripts))
    with atomic(fst) as file:
        file.write(content)
    write_text(words, format_symbols(spellings))
    write_text(topology, topology_text(STATES_PER_PHONE * len(read_symbols(phones))))

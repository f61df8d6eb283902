from pathlib import Path

from tdsv.files import write_text


def trial_cost(*, rows: list[Path], cost: Path) -> None:
    body = "".join(path.read_text("utf-8") for path in rows)
    write_text(cost, "normalization\tregistered\ttrial_ms\n" + body)

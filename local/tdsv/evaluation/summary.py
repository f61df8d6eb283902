"""The table that ends a run."""

from pathlib import Path

from tdsv.config.conditions import CONDITIONS

NO_RATES = "No error rates: they need trials labelled target, and nontarget or wrong-text."


def summary(metrics: Path, differences: Path) -> str:
    """The first condition of the metrics, and what calibrated systems decide."""
    rows = _read(metrics)
    if not rows:
        return NO_RATES
    first = rows[0]
    shown = [row for row in rows if row["condition"] == first["condition"]]
    text = {row["system"]: row["eer"] for row in rows if row["condition"] == "text"}
    significant = {
        row["system"]: "yes" if row["significant"] == "true" else "no"
        for row in _read(differences)
        if (row["condition"], row["other"]) == (first["condition"], first["system"])
    }
    columns = {
        "system": [row["system"] for row in shown],
        "EER %": [_number(row["eer"]) for row in shown],
        "95% interval": [
            row["eer_low"] and f"{_number(row['eer_low'])}-{_number(row['eer_high'])}"
            for row in shown
        ],
        "improvement %": ["", *(_number(row["eer_improvement"], 1) for row in shown[1:])],
        "significant": [significant.get(row["system"], "") for row in shown],
        "FR@FA=1%": [_number(row["fr_at_fa1"]) for row in shown],
        "minDCF": [_number(row["min_dcf"], 3) for row in shown],
        "text EER %": [_number(text.get(row["system"], "")) for row in shown],
        "unscored": list(map(_unscored, shown)),
    }
    lines = [
        f"Condition {first['condition']}: {int(first['targets']):,} target and "
        f"{int(first['nontargets']):,} non-target trials",
        *aligned(columns),
    ]
    for kind in "impostor-correct", "impostor-wrong":
        own = [f"{r['system']} {_number(r['eer'])}" for r in rows if r["condition"] == kind]
        lines += [f"EER % against {kind} trials alone: {', '.join(own)}"] if own else []
    if significant:
        lines += [f"Improvement and significance are against {first['system']}."]
    lines += [
        f"{row['system']} at its threshold of {_number(row['threshold'])}: "
        f"{_number(row['fa'])}% false accepts, {_number(row['fr'])}% false rejects"
        for row in shown
        if row["threshold"]
    ]
    return "\n".join([*lines, *_simulated(rows)])


def _simulated(rows: list[dict[str, str]]) -> list[str]:
    if not (shown := [row for row in rows if row["condition"] in CONDITIONS]):
        return []
    by_key = {(row["condition"], row["system"]): row for row in rows}
    texts = [by_key.get((f"{row['condition']}:text", row["system"]), {}) for row in shown]
    columns = {
        "condition": [row["condition"] for row in shown],
        "system": [row["system"] for row in shown],
        "EER %": [_number(row["eer"]) for row in shown],
        "FA %": [_number(row["fa"]) for row in shown],
        "FR %": [_number(row["fr"]) for row in shown],
        "text EER %": [_number(row.get("eer", "")) for row in texts],
        "text FA %": [_number(row.get("fa", "")) for row in texts],
        "unscored": list(map(_unscored, shown)),
    }
    return ["", *aligned(columns)]


def aligned(columns: dict[str, list[str]]) -> list[str]:
    """Lines of a table, the first column flush left and the others right, without empty ones."""
    padded: list[list[str]] = []
    for heading, cells in columns.items():
        if any(cells):
            width = max(map(len, [heading, *cells]))
            justify = str.rjust if padded else str.ljust
            padded.append([justify(cell, width) for cell in [heading, *cells]])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def _read(path: Path) -> list[dict[str, str]]:
    from tdsv.data.tsv import read_tsv  # pandas is slow to import

    return read_tsv(path).astype(str).fillna("").to_dict("records")


def _unscored(row: dict[str, str]) -> str:
    return row["failed"] if int(row["failed"]) else ""


def _number(text: str, decimals: int = 2) -> str:
    return text and f"{float(text):z.{decimals}f}"

"""Tables and figures as data, so that one result can be HTML, Markdown, LaTeX and TSV."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from tdsv.files import write_text

_ROLES = ("text", "value", "interval", "verdict", "published")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After the end of a row, a bare [ or * would be read as part of that command.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"–": "--", "Σ": r"$\Sigma$", "′": "$'$"}
)


@dataclass(frozen=True)
class Rate:
    """A measured figure with its 95% interval, beside the published one. Any may be absent."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    published: float | None = None
    verdict: str | None = None
    decimals: int = 2

    def parts(self) -> dict[str, str]:
        """The pieces of text that show it, by their role."""
        parts = {}
        if self.value is not None:
            sign = "+" if self.verdict else ""
            parts["value"] = f"{self.value:{sign}z.{self.decimals}f}"
        if self.low is not None and self.verdict:
            parts["interval"] = f"({self.low:+z.2f} to {self.high:+z.2f})"
        elif self.low is not None:
            parts["interval"] = f"({self.low:.1f}–{self.high:.1f})"
        if self.verdict:
            parts["verdict"] = self.verdict
        if self.published is not None:
            parts["published"] = f"[{self.published}]"
        return parts


type Cell = str | int | Rate


@dataclass(frozen=True)
class Table:
    """Rows map headings to cells; `name` is the stem of its TSV file."""

    name: str
    title: str
    rows: Sequence[Mapping[str, Cell]]
    note: str = ""

    @property
    def headings(self) -> list[str]:
        """Those of the columns that hold anything."""
        filled = {key for row in self.rows for key, cell in row.items() if _parts(cell)}
        return [key for key in dict.fromkeys(k for row in self.rows for k in row) if key in filled]

    def shown(self) -> dict:
        """As plain data for the page: every cell is a mapping from role to text."""
        headings = self.headings
        rows = [[_parts(row.get(key, "")) for key in headings] for row in self.rows]
        columns = zip(*rows, strict=True)
        return {
            "title": self.title,
            "note": self.note,
            "headings": headings,
            "roles": [[r for r in _ROLES if any(r in cell for cell in cells)] for cells in columns],
            "rows": rows,
        }

    def markdown(self) -> str:
        shown = self.shown()
        cells = [[" ".join(cell.values()) for cell in row] for row in shown["rows"]]
        lines = [
            "| " + " | ".join(map(_escape_markdown, row)) + " |"
            for row in (shown["headings"], ["---"] * len(shown["headings"]), *cells)
        ]
        paragraphs = f"**{_escape_markdown(self.title)}**", "\n".join(lines), self.note
        return "\n\n".join(filter(None, paragraphs))

    def latex(self) -> str:
        """A `table` for the package booktabs. With graphicx, a wide one shrinks to fit."""
        shown = self.shown()
        heading, *rows = (
            " & ".join(map(_escape_latex, row)) + r" \\"
            for row in (self.headings, *([" ".join(c.values()) for c in r] for r in shown["rows"]))
        )
        columns = "".join("r" if roles == ["value"] else "l" for roles in shown["roles"])
        caption = _escape_latex(". ".join(filter(None, [self.title, self.note])))
        lines = [
            *(r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"),
            *(rf"\label{{tab:{self.name}}}", r"\providecommand{\resizebox}[3]{#3}"),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table}"),
        ]
        return "\n".join(lines) + "\n"

    def tsv(self) -> str:
        """With a column for each number of a cell."""
        headings = self.headings
        columns: dict[str, list] = {}
        for key in headings:
            cells = [row.get(key, "") for row in self.rows]
            columns[key] = [cell.value if isinstance(cell, Rate) else cell for cell in cells]
            for part in ("low", "high", "published", "verdict"):
                values = [getattr(cell, part, None) for cell in cells]
                if any(value is not None for value in values):
                    columns[f"{key} {part}"] = values
        inert = {_as_text(key): list(map(_as_text, cells)) for key, cells in columns.items()}
        return pd.DataFrame(inert).to_csv(sep="\t", index=False, float_format="{:z.4f}".format)


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Section:
    """A part of the report, or one study."""

    title: str
    text: str = ""
    tables: Sequence[Table] = field(default_factory=list)
    plots: Sequence[Plot] = field(default_factory=list)

    def shown(self) -> dict:
        return {
            "title": self.title,
            "text": self.text,
            "tables": [table.shown() for table in self.tables if table.rows],
            "plots": [{"caption": plot.caption, "svg": plot.svg} for plot in self.plots],
        }

    def markdown(self) -> str:
        tables = [table.markdown() for table in self.tables if table.rows]
        return "\n\n".join([self.text, *tables]) + "\n"

    def write_files(self, directory: Path) -> None:
        """Write each table as TSV and LaTeX and each figure as SVG."""
        files = {directory / f"{t.name}.tsv": t.tsv() for t in self.tables if t.rows}
        files |= {directory / f"{t.name}.tex": t.latex() for t in self.tables if t.rows}
        files |= {directory / f"{plot.name}.svg": plot.svg for plot in self.plots}
        for path, text in files.items():
            write_text(path, text)


def _parts(cell: Cell) -> dict[str, str]:
    if isinstance(cell, Rate):
        return cell.parts()
    if isinstance(cell, str):
        return {"text": cell} if cell else {}
    return {"value": f"{cell:,}"}


def _as_text(cell: object) -> object:
    """Spreadsheets take a cell for a formula by its first character, unless ' comes before it."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _escape_latex(text: str) -> str:
    plain = " ".join(text.split()).translate(_LATEX)
    return re.sub(r"(?<![^\s(}])-(?=\d+\.\d)", "$-$", plain)


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\|*_`<&$]|\](?=\())", r"\\\1", " ".join(text.split()))

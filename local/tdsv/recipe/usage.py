"""What `./run.sh --help` prints."""

from textwrap import fill

from tdsv.config.experiment import Config
from tdsv.recipe.loading import studies
from tdsv.recipe.reference import settings_of

USAGE = """\
usage: ./run.sh [TARGET ...] [--configfile FILE ...] [--config KEY=VALUE ...] [OPTION ...]
       ./run.sh serve [--config corpora=DIR] [--port N] [--store DIR]   serve a verifier
       ./run.sh clean [--dry-run]      remove the shared files that no experiment uses
       ./run.sh test [pytest options]
       ./run.sh bench [--corpora DIR]

Runs an experiment, and redoes only what a change has outdated. Without a config file, it runs
the demo on synthetic voices. Outside a checkout, the command is `tdsv run`.

targets, which come before the options (default: report and verifier):
  features, train, align, enroll   the stages up to that one
  score                            exp/<name>/scores/
  report                           exp/<name>/report.html
  verifier                         exp/<name>/verifier, for `tdsv enroll` and `tdsv verify`
  studies                          the papers' studies, or those of one paper, or one study:
{studies}

keys, with their defaults (docs/settings.md has those of corpora and systems):
{keys}

options, among all of Snakemake's (.conda/bin/snakemake --help):
  --dry-run                  show what would run, and why
  --cores N                  use only so many
  --forcerun RULE            run one rule again, and all that follows
  --sdm conda                run the jobs in an environment that Snakemake builds
  --workflow-profile slurm   send the jobs to SLURM
  --verbose                  show Snakemake's own messages, which are in .snakemake/log/"""


def _row(name: str, text: str) -> str:
    return fill(
        text,
        100,
        initial_indent=f"  {name:<23}",
        subsequent_indent=" " * 25,
        break_on_hyphens=False,
    )


def usage() -> str:
    papers: dict[str, list[str]] = {}
    for name, study in studies().items():
        papers.setdefault(study.paper, []).append(name)
    keys = (
        _row(key.name, key.meaning.replace("`", "") + (key.default and f" Default: {key.default}"))
        for key in settings_of(Config)
    )
    return USAGE.format(
        studies="\n".join(_row(f"  {paper}", ", ".join(own)) for paper, own in papers.items()),
        keys="\n".join(keys),
    )

"""A mistake in a config is named, with its place."""

import pytest

from tdsv.config.experiment import Config
from tdsv.errors import InputError
from tdsv.recipe.catalogue import Catalogue
from tdsv.recipe.loading import read_config

VALID = "name: mine\ncorpus:\n  kind: demo\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID + "systems: [mlr]", "unknown system 'mlr': did you mean 'mllr'?"),
        (VALID + "define: {mllr: {adaptation: {clases: 2}}}", "did you mean 'classes'?"),
        (VALID + "define: {mllr: {base: {gaussians: 81}}}", "greater than the maximum of 80"),
        (VALID + "define: {a: {extends: b}, b: {extends: a}}", "in a circle"),
        (VALID + "false_accept_percent: 1e-1", "write it without an exponent"),
        (VALID + "shards: 2.0", "2.0 is not of type 'integer'"),
        (VALID + "shards: '2'", "remove the quotes"),
        (VALID + "  speakers: 30\n  speakers: 40", "the key 'speakers' is there twice"),
        (VALID.replace("mine", "7"), "put it in quotes"),
        (VALID.replace("mine", "my test"), "config.name: 'my test' is no name"),
        (VALID.replace("mine", ""), "config.name: this key is required"),
        (VALID.replace("demo", "DEMO"), "did you mean 'demo'?"),
        (VALID.replace("  ", "\t"), "mine.yaml:3: indent with spaces"),
        (VALID.replace(": ", ":\xa0"), "mine.yaml:1: replace the no-break space"),
        (f"```yaml\n{VALID}```", "mine.yaml:1: remove the ``` lines"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError) as error:
        Catalogue(Config.parse(read_config(tmp_path / "mine.yaml")))
    assert message in str(error.value)

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    """The folder of real speech (an4, speechocean762, timit-sample) that TDSV_CORPORA names."""
    if not os.environ.get("TDSV_CORPORA"):
        pytest.skip("set TDSV_CORPORA to run the tests on real speech")
    return Path(os.environ["TDSV_CORPORA"]).resolve()

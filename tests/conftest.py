import os
from pathlib import Path

import pytest
from hypothesis import Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Examples are seeds, which shrinking cannot simplify.
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, one sub-folder each."""
    folder = os.environ.get("TRUSTSIM_DATA")
    if not folder:
        pytest.skip("needs public rating data: set TRUSTSIM_DATA")
    return Path(folder)

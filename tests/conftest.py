import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# No test may spend money, whatever the developer's shell holds.
os.environ["CLIPLAB_CHAT"] = "local"
for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)

DATA = os.environ.get("CLIPLAB_DATA", "")
HAS_REAL_TILES = DATA.lower() not in ("", "simulated")
if HAS_REAL_TILES:  # tests change folder
    os.environ["CLIPLAB_DATA"] = DATA = str(Path(DATA).resolve())


@pytest.fixture(scope="session")
def real_tiles():
    """The lecture's tiles. With CLIPLAB_DATA set to a folder, tests on them cannot skip."""
    import cliplab

    if not HAS_REAL_TILES:
        pytest.skip("set CLIPLAB_DATA to the folder of real tiles")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLIPLAB_DATA", DATA)
        return cliplab.load_crystals()

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# No test may spend money, whatever the developer's shell holds.
os.environ["CLIPLAB_CHAT"] = "local"
for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)

ROOT = Path(__file__).parents[1]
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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "site" in getattr(item, "fixturenames", ()):
            item.add_marker("site")


@contextmanager
def serving(folder, prefix="/course/"):
    """Serve `folder` on loopback below `prefix`, as GitHub Pages does, and yield its address."""

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def send_head(self):
            if not self.path.startswith(prefix):
                return self.send_error(404)
            self.path = self.path[len(prefix) - 1 :]
            return super().send_head()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder that CLIP_SITE names, or else a new build of the whole book."""
    if existing := os.environ.get("CLIP_SITE"):
        return Path(existing).resolve()
    out = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "builder", "build", "--out", out], cwd=ROOT, check=True)
    return out


@pytest.fixture(scope="session")
def site_url(site):
    with serving(site) as url:
        yield url

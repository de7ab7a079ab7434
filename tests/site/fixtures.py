"""The built site, for every test that reads it. tests/conftest.py loads this as a plugin."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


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

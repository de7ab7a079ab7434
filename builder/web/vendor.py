"""The site's browser libraries, pinned: copied in when npm is present, else left on their CDN."""

import posixpath
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path
from typing import Any

from builder import BuildError
from cliplab.files import cache_dir

CDN = "https://cdn.jsdelivr.net/npm"
FOLDER = "libraries"  # inside the site's _static/
STUDENT_WHEEL = "cliplab.whl"
NUMPY_VERSION = "2.6.0"
PYTHON_VERSION, PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"  # these follow Pyodide's version
NUMPY_WHEEL = f"numpy-{NUMPY_VERSION}-{PLATFORM}.whl"
ONNX_WASM = "ort-wasm-simd-threaded.wasm"


@dataclass(frozen=True)
class Package:
    """An npm package: the script that a page loads, and patterns for the files it then asks for."""

    name: str
    version: str
    script: str
    extras: tuple[str, ...] = ()

    @property
    def pin(self) -> str:
        return f"{self.name}@{self.version}"

    def needs(self, path: str) -> bool:
        return any(fnmatchcase(path, wanted) for wanted in (self.script, "LICENSE", *self.extras))


FOR_CLIP = (  # only CLIP in the page needs these
    Package("onnxruntime-web", "1.31.1", "dist/ort.wasm.bundle.min.mjs", (f"dist/{ONNX_WASM}",)),
    Package("@huggingface/tokenizers", "0.2.0", "dist/tokenizers.min.mjs"),
)
PACKAGES = (
    Package(
        "mathjax",
        "3.2.2",
        "es5/tex-chtml-full.js",
        # The fonts, and what the menu on a formula can switch on: SVG output and speech.
        (
            "es5/output/chtml/fonts/woff-v2/*",
            "es5/output/svg*",
            "es5/a11y/*",
            "es5/input/mml.js",
            "es5/sre/mathmaps/base.json",
            "es5/sre/mathmaps/en.json",
        ),
    ),
    Package("vega", "6.4.0", "build/vega.min.js"),
    Package("vega-lite", "6.5.0", "build/vega-lite.min.js"),
    Package("vega-embed", "7.5.0", "build/vega-embed.min.js"),
    Package("reveal.js", "6.0.2", "dist/reveal.js", ("dist/reveal.css",)),
    Package(
        "ace-builds",
        "1.45.2",
        "src-min-noconflict/ace.js",
        ("src-min-noconflict/mode-python.js", "src-min-noconflict/ext-searchbox.js"),
    ),
    Package(
        "pyodide",
        "314.0.8",
        "pyodide.mjs",
        ("pyodide.asm.*", "pyodide-lock.json", "python_stdlib.zip", "package.json"),
    ),
    *FOR_CLIP,
)


@dataclass(frozen=True)
class Libraries:
    """Cached folders for NumPy's wheel and, unless the CDN serves them, the npm packages."""

    numpy: Path
    packages: Path | None

    def urls(self) -> dict[str, str]:
        """Each library's address: absolute, or relative to the site's _static/."""
        base = FOLDER if self.packages else CDN
        paths = {package.name: f"{package.pin}/{package.script}" for package in PACKAGES}
        paths["pyodide-asm"] = paths["pyodide"].replace(".mjs", ".asm.mjs")
        paths["onnxruntime-wasm"] = f"{posixpath.dirname(paths['onnxruntime-web'])}/{ONNX_WASM}"
        return {
            **{name: f"{base}/{_served(p) if self.packages else p}" for name, p in paths.items()},
            "numpy": f"{FOLDER}/{NUMPY_WHEEL}",
            "cliplab": f"{FOLDER}/{STUDENT_WHEEL}",
        }

    def sphinx_settings(self) -> dict[str, Any]:
        """Settings for Sphinx's MathJax extension and for `builder.web.scripts`."""
        urls = self.urls()
        return {"mathjax_path": urls["mathjax"], "clip_libraries": urls}

    def install(self, site: Path, wheel: Path, with_clip: bool) -> None:
        """Copy the libraries and the student package into a built site."""
        target = site / "_static" / FOLDER
        shutil.copytree(self.numpy, target, dirs_exist_ok=True)
        for package in PACKAGES:
            if self.packages and (with_clip or package not in FOR_CLIP):
                shutil.copytree(self.packages / package.pin, target / package.pin)
        for module in list(target.rglob("*.mjs")):
            module.rename(_served(str(module)))
        shutil.copyfile(wheel, target / STUDENT_WHEEL)


def _served(path: str) -> str:
    """A file's name in the site. Stock nginx gives .mjs a type that browsers refuse to run."""
    return re.sub(r"\.mjs$", ".js", path)


def fetch() -> Libraries:
    """Download whatever the cache lacks."""
    cache = cache_dir("browser")
    numpy = cache / Path(NUMPY_WHEEL).stem
    if not numpy.exists():
        _download_numpy(numpy)
    npm = shutil.which("npm")
    if npm is None:
        return Libraries(numpy, None)
    packages = cache / f"npm-{sha256(repr(PACKAGES).encode()).hexdigest()[:16]}"
    if not packages.exists():
        _download_packages(npm, packages)
    return Libraries(numpy, packages)


def _download_numpy(destination: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    command += ["--platform", PLATFORM, "--python-version", PYTHON_VERSION]
    with filling(destination) as folder:
        _run("pip", [*command, f"numpy=={NUMPY_VERSION}"], folder)
        next(folder.glob("*.whl")).rename(folder / NUMPY_WHEEL)


def _download_packages(npm: str, destination: Path) -> None:
    with filling(destination) as folder:
        _run("npm", [npm, "pack", "--ignore-scripts", *(each.pin for each in PACKAGES)], folder)
        for package in PACKAGES:
            archive = folder / f"{re.sub('[@/]', '-', package.pin).lstrip('-')}.tgz"
            with tarfile.open(archive) as tar:
                for member in tar:
                    member.name = member.name.removeprefix("package/")
                    if package.needs(member.name):
                        tar.extract(member, folder / package.pin, filter="data")
            archive.unlink()


@contextmanager
def filling(destination: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `destination` once it is complete."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        folder = Path(scratch) / "files"
        folder.mkdir()
        yield folder
        if not destination.exists():  # another build may have finished first
            folder.rename(destination)


def _run(tool: str, command: list[str], folder: Path) -> None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BuildError(
            f"{tool} could not download the site's browser libraries. The first build needs "
            f"the network; later builds use the cache.\n{result.stderr.strip()}"
        )

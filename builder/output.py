"""Replaces the previous site with a new one, and never touches a folder that is not ours."""

import os
import shutil
import tempfile
from pathlib import Path

from builder.errors import BuildError

MANIFEST = ".clip-book"  # names what a build put in the folder; anything else there is the user's
FORMAT = "clip-book site, format 1"


def ours(out: Path) -> set[str]:
    """The names at the top of `out` that an earlier build wrote."""
    manifest = out / MANIFEST
    return (
        set(manifest.read_text(encoding="utf-8").splitlines()[1:]) if manifest.exists() else set()
    )


def check_out(out: Path) -> None:
    """Accept a new or empty folder, an empty git clone, or the site of an earlier build."""
    if out.exists() and not out.is_dir():
        raise BuildError(f"{out} is a file. Give --out a folder.")
    if out.is_dir() and not (out / MANIFEST).exists():
        foreign = sorted(path.name for path in out.iterdir() if not path.name.startswith("."))
        if foreign:
            raise BuildError(
                f"{out} holds files that clip-book did not write, such as {foreign[0]}. "
                "Give --out a new or empty folder."
            )


def install_site(site: Path, out: Path) -> None:
    """Swap `site`'s entries into `out`. Other entries there, such as .git or CNAME, stay."""
    check_out(out)
    out.mkdir(parents=True, exist_ok=True)
    old, new = ours(out), {path.name for path in site.iterdir()}
    with tempfile.TemporaryDirectory(dir=out, prefix=f"{MANIFEST}-") as scratch:
        incoming = shutil.copytree(site, Path(scratch, "new"))  # the slow step changes nothing
        _write_manifest(out, old | new)
        for path in list(out.iterdir()):
            if path.name in old | new:
                path.rename(Path(scratch, f"old-{path.name}"))
        for name in new:
            os.replace(incoming / name, out / name)  # noqa: PTH105
        _write_manifest(out, new)


def _write_manifest(out: Path, names: set[str]) -> None:
    (out / MANIFEST).write_text("\n".join([FORMAT, *sorted(names), ""]), encoding="utf-8")

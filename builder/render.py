"""Has Jupyter Book turn the staged, already executed pages into HTML."""

import html
from pathlib import Path
from typing import Any

import yaml
from jupyter_book.config import get_default_sphinx_config
from jupyter_book.sphinx import build_sphinx

from builder.errors import BuildError

INDEX = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={page}.html">
<link rel="icon" href="data:,">
<title>{title}</title>
<a href="{page}.html">{title}</a>
</html>
"""


def render(
    stage: Path, site: Path, config: dict[str, Any], settings: dict[str, Any], *, strict: bool
) -> None:
    """Build `site` with `config` (_config.yml) and Sphinx `settings`. If `strict`, warnings fail."""
    sphinx = config.get("sphinx", {})
    extensions = [*get_default_sphinx_config()["extensions"], *sphinx.get("extra_extensions", [])]
    settings = settings | {
        "extensions": [e for e in [*extensions, "builder.header"] if e != "sphinx_thebe"],
        "nb_execution_mode": "off",
        "use_jupyterbook_latex": False,
    }
    # A chapter's text stays beside its executed notebook only so that links to it resolve.
    texts = [path.relative_to(stage).with_suffix(".md") for path in stage.rglob("*.ipynb")]
    settings["exclude_patterns"] = [path.as_posix() for path in texts]
    staged = {key: value for key, value in config.items() if key != "repository"}
    staged["sphinx"] = sphinx | {"config": sphinx.get("config", {}) | settings}
    (stage / "_config.yml").write_text(yaml.safe_dump(staged), encoding="utf-8")
    result = build_sphinx(
        stage,
        site,
        noconfig=True,
        path_config=stage / "_config.yml",
        confoverrides={"external_toc_path": "_toc.yml", "latex_individualpages": False},
        quiet=True,
        warningiserror=strict,
        keep_going=True,
    )
    if isinstance(result, KeyboardInterrupt):
        raise result
    if result:
        raise BuildError("Sphinx reported the problems above; a warning counts as an error.")


def write_index(site: Path, root: str, title: str) -> None:
    index = INDEX.format(page=html.escape(root), title=html.escape(title))
    (site / "index.html").write_text(index, encoding="utf-8")
    (site / ".nojekyll").touch()  # or GitHub Pages leaves out _static and _images

"""`clip-book build`: stage, execute, render, export, and only then replace the old site."""

import posixpath
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from nbformat import NotebookNode

from builder import colab, execute, output, render, stage, vendor, wheel
from builder.course import Address, read_yaml
from builder.errors import BuildError
from builder.header import header_html
from builder.tiles import SIMULATED, choose_tiles

DEFAULT_TIMEOUT = 1800


def build_site(
    sources: Path,
    out: Path,
    *,
    data: str = "auto",
    chat: str = "local",
    only: Sequence[str] = (),
    site_url: str | None = None,
) -> None:
    """Write the student site to `out`. With `only`, a preview in which just those pages are run."""
    output.check_out(out)
    config, toc = read_yaml(sources / "_config.yml"), read_yaml(sources / "_toc.yml")
    address = Address.from_config(config, site_url)
    with tempfile.TemporaryDirectory(prefix="clip-book-") as folder:
        library, staged, site = (Path(folder, name) for name in ("library", "stage", "site"))
        if only:  # TEMPORARY: chapters are still landing
            for entries in stage.entry_lists(toc):
                for entry in entries:
                    if "file" in entry and not (sources / f"{entry['file']}.md").exists():
                        entry["file"] = "gone"
                entries[:] = [e for e in entries if e.get("file") != "gone"]
            toc["parts"] = [part for part in toc["parts"] if part["chapters"]]
            if not (sources / "book/welcome.md").exists():
                toc["root"] = toc["parts"][0]["chapters"].pop(0)["file"]
                toc["parts"] = [part for part in toc["parts"] if part["chapters"]]
        chapters = stage.copy_sources(sources, toc, staged)
        chosen = choose_pages(stage.toc_pages(toc), only)
        entries, exercise_notebooks = [], {}
        try:  # TEMPORARY
            from builder import pages

            entries = pages.write_pages(staged)
        except Exception as error:
            print(f"No exercise pages yet: {error!r}")
        stage.write_toc(staged, toc, entries)
        toc["parts"] = [part for part in toc["parts"] if part["chapters"]]  # TEMPORARY
        stage.write_toc(staged, toc, entries)
        wheel.copy_cliplab(library)
        package = wheel.build_wheel(library, site / "notebooks")

        tiles = choose_tiles(data)
        environment = execute.kernel_environment(library, tiles, chat)
        runner = execute.Runner(
            environment,
            execute.fingerprint(package, SIMULATED if tiles == SIMULATED else "real", environment),
            (config.get("execute") or {}).get("timeout", DEFAULT_TIMEOUT),
        )
        execute.forget_old_outputs()
        for page, notebook in chapters.items():
            if page in chosen:
                run_chapter(runner, page, notebook)
            stage.write_chapter(staged, page, notebook)

        print("Rendering the pages", flush=True)
        notebooks = chapters | exercise_notebooks
        simulated = [p for p in chapters if tiles == SIMULATED and uses_tiles(chapters[p])]
        headers = {
            page: header_html(
                page,
                address,
                simulated=page in simulated,
                skipped=page in chapters and page not in chosen,
            )
            for page in notebooks
        }
        libraries = vendor.fetch()
        settings = libraries.sphinx_settings() | {"clip_headers": headers}
        render.render(staged, site, config, settings, strict=not only)
        render.write_index(site, stage.toc_pages(toc)[0], config.get("title", ""))
        libraries.install(site, package)
        try:
            colab.write_notebooks(
                {p: n for p, n in notebooks.items() if p in chosen}, site, address.site
            )
        except BuildError as error:  # TEMPORARY
            if not only:
                raise
            print(f"Colab export: {error}")
        output.install_site(site, out)
    if simulated:
        print(f"SIMULATED tiles were used; {len(simulated)} pages carry a banner that says so.")


def choose_pages(pages: list[str], only: Sequence[str]) -> list[str]:
    """The pages that `only` names, as zero_shot or book/zero_shot.md; all, when it is empty."""
    by_name = {posixpath.basename(page): page for page in pages} | {"exercises": "book/exercises"}
    names = [Path(name).stem for name in only]
    if unknown := [name for name in names if name not in by_name]:
        raise BuildError(f"There is no page {unknown[0]!r}. Choose from: {', '.join(by_name)}.")
    return [by_name[name] for name in names] or pages


def run_chapter(runner: execute.Runner, page: str, notebook: NotebookNode) -> None:
    print(f"{page}.md: ", end="", flush=True)
    start = time.monotonic()
    try:
        reused = runner.run(f"{page}.md", notebook)
    except BuildError:
        print("failed", flush=True)
        raise
    print("unchanged" if reused else f"ran in {time.monotonic() - start:.0f} s", flush=True)


def uses_tiles(notebook: NotebookNode) -> bool:
    return any("load_crystals" in cell.source for cell in execute.code_cells(notebook))

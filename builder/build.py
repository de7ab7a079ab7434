"""`clip-book build`: stage, execute, render, export, and only then replace the old site.

To add to the site, write a Sphinx extension and list it in _config.yml, or add a step to STEPS.
"""

import os
import posixpath
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.authoring.course.course_file import Course
from autograder.authoring.unknown_question import UnknownQuestion
from builder import BuildError
from builder.chapters import execute, staging
from builder.chapters.contents import PLAYGROUND, Contents, read_contents
from builder.chapters.data_choice import SIMULATED, Choices, choose_data, simulated_in
from builder.chapters.staging import Notebooks
from builder.notebooks import colab, student_wheel
from builder.notebooks.unknown_files import write_unknowns
from builder.playground import boxes
from builder.release import site_folder
from builder.remembering import forget_old_results
from builder.slides.decks import write_slides
from builder.sources import Address, read_config
from builder.web import exercise_pages, search, sphinx_run, vendor
from builder.web.header import header_html
from cliplab.data.downloads import write_archive

DEFAULT_TIMEOUT = 1800


@dataclass
class Build:
    """What the steps share. `stage`, `library` and `site` are temporary folders."""

    sources: Path  # the folder with book/ and teaching/
    course: Course
    config: dict[str, Any]  # _config.yml
    address: Address
    contents: Contents
    libraries: vendor.Libraries
    stage: Path  # what Sphinx reads
    library: Path  # holds the students' cliplab
    site: Path
    chapters: Notebooks  # the pages that hold code; `run_chapters` fills in their outputs
    exercises: Notebooks
    chosen: list[str]  # every page, or those of a preview
    skipped: set[str]  # the chapters that a preview does not run
    data: Choices
    chat: str
    seed_file: Path | None
    slides: dict[str, str] = field(default_factory=dict)  # where each page's are, in the site
    boxes: dict[str, str] = field(default_factory=dict)  # the HTML of each live box
    problems: list[str] = field(default_factory=list)  # any of them fails a full build


def build_site(
    sources: Path,
    out: Path,
    *,
    course: Course | None = None,
    data: str = "auto",
    chat: str = "local",
    only: Sequence[str] = (),
    site_url: str | None = None,
    seed_file: Path | None = None,
) -> None:
    """Write the student site to `out`. With `only`, a preview in which just those pages are run."""
    site_folder.check_out(out)
    if chat == "openai" and not os.environ.get("OPENAI_API_KEY"):
        raise BuildError("--chat openai needs a key in OPENAI_API_KEY.")
    course = course or Course()
    config, contents = read_config(sources, course), read_contents(sources, course)
    address, chosen = Address.from_config(config, site_url), choose_pages(contents.names, only)
    forget_old_results()
    libraries = vendor.fetch()  # before the slow part, since it may need the network
    with tempfile.TemporaryDirectory(prefix="clip-book-") as folder:
        stage, library, site = (Path(folder, n).resolve() for n in ("stage", "library", "site"))
        student_wheel.copy_cliplab(library)
        chapters, exercises = staging.stage_book(sources, contents, course, stage, library)
        skipped = chapters.keys() - chosen
        in_use = [each for page, each in (chapters | exercises).items() if page not in skipped]
        build = Build(
            sources=sources,
            course=course,
            config=config,
            address=address,
            contents=contents,
            libraries=libraries,
            stage=stage,
            library=library,
            site=site,
            chapters=chapters,
            exercises=exercises,
            chosen=chosen,
            skipped=skipped,
            data=choose_data(data, in_use),
            chat=chat,
            seed_file=seed_file,
        )
        for step in STEPS:
            step(build)
        for problem in build.problems:
            print(problem, file=sys.stderr)
        if build.problems and not only:
            raise BuildError("Mend the problems above: a warning counts as an error.")
        site_folder.install_site(site, out)
    for data_set in build.data:
        if build.data[data_set] == SIMULATED:
            print(f"Built on SIMULATED {data_set.noun}. Each page that uses them has a banner.")


def choose_pages(all_pages: list[str], only: Sequence[str]) -> list[str]:
    """The pages that `only` names, as zero_shot or book/zero_shot.md; all, when it is empty."""
    by_name = {posixpath.basename(page): page for page in [*all_pages, exercise_pages.FOLDER]}
    names = [Path(name).stem for name in only]
    if unknown := [name for name in names if name not in by_name]:
        raise BuildError(f"There is no page {unknown[0]!r}. Choose from: {', '.join(by_name)}.")
    return [by_name[name] for name in names] or all_pages


def issue_unknowns(build: Build) -> None:
    for name, question in build.course.catalogue.questions.items():
        is_set = f"{exercise_pages.FOLDER}/{name}" in build.contents.names
        if is_set and isinstance(question, UnknownQuestion):
            write_unknowns(question, build.course, build.seed_file, build.site)


def run_chapters(build: Build) -> None:
    timeout = (build.config.get("execute") or {}).get("timeout", DEFAULT_TIMEOUT)
    runner = execute.Runner(build.library, build.data, build.chat, timeout)
    for page, notebook in build.chapters.items():
        if page in build.skipped:
            continue
        print(f"{page}.md: ", end="", flush=True)
        start = time.monotonic()
        try:
            reused = runner.run(f"{page}.md", notebook)
        except BuildError:
            print("failed", flush=True)
            raise
        print("unchanged" if reused else f"ran in {time.monotonic() - start:.0f} s", flush=True)


def add_playground(build: Build) -> None:
    if not build.course.playground:
        return
    texts = [page.text for name, page in build.contents.pages.items() if name in build.chosen]
    simulated = {each.name: choice == SIMULATED for each, choice in build.data.items()}
    urls = build.libraries.urls()
    build.boxes = boxes.write_boxes(texts, build.site, urls, simulated.get("crystals"))
    if PLAYGROUND in build.contents.names:
        build.boxes |= boxes.link_box()


def render_pages(build: Build) -> None:
    print("Rendering the pages", flush=True)
    headers = {
        page: header_html(
            page,
            build.address,
            banners=[each.banner for each in simulated_in(notebook, build.data)],
            skipped=page in build.skipped,
            slides=build.slides.get(page, ""),
        )
        for page, notebook in build.chapters.items()
    }
    headers |= {page: header_html(page, build.address) for page in build.exercises}
    staging.stage_outputs(build.stage, build.chapters)
    settings = build.libraries.sphinx_settings() | {"clip_headers": headers}
    settings["clip_boxes"] = build.boxes
    build.problems += sphinx_run.render(build.stage, build.site, build.config, settings)
    sphinx_run.write_index(build.site, build.contents.root, build.config.get("title", ""))
    search.index_site(build.site)


def write_downloads(build: Build) -> None:
    """The notebooks, and the package and data that they fetch."""
    student_wheel.record_site(build.library, build.address.site)
    wheel = student_wheel.build_wheel(build.library, build.site / "notebooks")
    build.libraries.install(build.site, wheel, with_clip=bool(build.boxes))
    notebooks = build.chapters | build.exercises
    build.problems += colab.write_notebooks(notebooks, build.site, build.address.site)
    for data_set, choice in build.data.items():
        if choice != SIMULATED:
            write_archive(data_set.name, data_set.files(), build.site)


STEPS: list[Callable[[Build], None]] = [
    issue_unknowns,
    run_chapters,
    add_playground,
    write_slides,
    render_pages,
    write_downloads,
]

"""The `clip-book` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from builder.errors import BuildError

NEEDS_BOOK_EXTRA = (
    "Building needs the `book` extra. In a checkout, run: pip install '.[book]'. "
    "For a wheel or git URL, add [book] to the name in the same way."
)


def build(options: argparse.Namespace) -> None:
    if not find_spec("jupyter_book"):
        raise BuildError(NEEDS_BOOK_EXTRA)
    from builder.course import own_sources
    from builder.site import build_site

    out = options.out or Path("_build", "preview" if options.only else "site")
    build_site(
        Path.cwd() if in_a_course() else own_sources(),
        out.expanduser().resolve(),
        data=options.data,
        chat=options.chat,
        only=options.only,
        site_url=options.site_url,
    )
    print(f"The site is in {out}. To read it: python -m http.server -b 127.0.0.1 -d {out}")


def in_a_course() -> bool:
    return all(Path(name).exists() for name in ("_config.yml", "_toc.yml", "book/_static"))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="clip-book", description="Build the CLIP course.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("build", help="run the chapters and write the student site")
    command.set_defaults(run=build)
    command.add_argument("--out", type=Path, metavar="DIR", help="default: _build/site")
    command.add_argument(
        "--data",
        choices=["auto", "real", "simulated"],
        default="auto",
        help="the crystal tiles; auto (the default) simulates them if they cannot be downloaded",
    )
    command.add_argument(
        "--chat",
        choices=["local", "openai"],
        default="local",
        help="who answers in the chat chapters; openai is paid for with OPENAI_API_KEY",
    )
    command.add_argument(
        "--only",
        action="extend",
        nargs="+",
        default=[],
        metavar="CHAPTER",
        help="preview: run just these chapters, go on after warnings, write to _build/preview",
    )
    command.add_argument(
        "--site-url",
        metavar="URL",
        help="where the site will be served, if not at the repository's GitHub Pages address",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if in_a_course():  # its cliplab/ and solutions/ outrank copies that were installed earlier
        sys.path.insert(0, str(Path.cwd()))
    try:
        options.run(options)
    except (BuildError, OSError) as error:
        print(f"clip-book: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nclip-book: interrupted.", file=sys.stderr)
        return 130
    return 0

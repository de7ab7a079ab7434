"""Sorting figures: CLIP first, and a chat model where CLIP is unsure."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cliplab.chat.asking import Question
from cliplab.chat.backend import Backend, connect
from cliplab.chat.mining import first_look
from cliplab.chat.mining.ask_many import Batch
from cliplab.chat.mining.extraction import Wanted, values_question
from cliplab.chat.mining.figure_table import FigureTable
from cliplab.chat.mining.saved_replies import open_answers
from cliplab.chat.mining.second_look import Plan
from cliplab.chat.multiple_choice import plain
from cliplab.files import cache_dir
from cliplab.model.pretrained import CLIP

# Each kind's name, and the prompt by which CLIP recognises it.
KINDS = {
    "spectrum": "a figure showing an infrared, NMR or UV-visible spectrum",
    "diffraction pattern": "a figure showing a powder X-ray diffraction pattern",
    "isotherm": "a figure showing a gas adsorption isotherm",
    "bar chart": "a figure showing a bar chart",
    "reaction scheme": "a figure showing a chemical reaction scheme",
    "micrograph": "a figure showing an electron micrograph of crystals",
}
ANSWERS_FILE = "chat_answers.jsonl"
WHICH_KIND = "What kind of figure is this?"
MAX_WORKERS = 32
THRESHOLD = 0.8
LOCAL_THRESHOLD = 0.6  # the best on the development papers of benchmarks/panels.py


def mine_figures(
    folder: str | Path,
    kinds: first_look.Kinds = KINDS,
    *,
    model: str = CLIP.name,
    threshold: float | None = None,
    question: str | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
    extract: Wanted | None = None,
    extract_from: str | None = None,
    max_paid_calls: int = 100,
    workers: int = 4,
    max_tokens: int = 32,
    answers: str | Path | None = None,
) -> FigureTable:
    """Give each figure in a PDF, or in a folder of PDFs and images, one of the `kinds`.

    `kinds` is {name: prompt for `model`}, or a classifier from `cliplab.fit_classifier`.
    Figures are padded to a square, so that their axes survive; a classifier keeps its own fit.

    Figures whose top probability is at most `threshold` go to the chat model: none at 0, all at 1.
    It chooses among the kinds' names. Asked a `question` of your own, its reply means the one kind
    whose name, or one of whose `keywords`, it contains; any other reply leaves CLIP's choice.
    `max_tokens` limits that reply. The threshold is 0.8 by default; with the local model and no
    `question` it is 0.6, or 0 for a classifier.

    `extract` is {column: what to read}, or a pydantic class. The chat model reads those values
    from every figure of the kind `extract_from`, or from all figures if that is not given.

    A run that may need more than `max_paid_calls` makes none; free calls are not capped. `workers`
    requests, at most 32, are under way at once. The local model gets one at a time.

    Replies are saved in `answers`, by default a file in `folder`, and later runs take them from
    there. Free replies about a read-only folder go to the cache.
    """
    names, fit = first_look.kind_names(kinds), "pad"
    if not isinstance(kinds, Mapping):
        model, fit = kinds.record.model, kinds.record.fit
    if threshold is None:
        threshold = _default_threshold(kinds, question)
    _check_settings(threshold, workers, max_paid_calls)
    plan = Plan(
        Question(WHICH_KIND, max_tokens, tuple(names))
        if question is None
        else Question(question, max_tokens),
        _meanings(names, keywords or {}),
        threshold,
        None if extract is None else values_question(extract, max_tokens),
        extract_from,
    )
    if extract_from is not None and (extract is None or extract_from not in names):
        raise ValueError(f"extract_from goes with extract, and is one of: {', '.join(names)}.")

    folder, figures, rows = first_look.find_figures(folder)
    embeddings, faults = first_look.embed_readable(figures, model, fit)
    figures = {name: figures[name] for name in embeddings}
    rows |= {name: replace(rows[name], problem=fault) for name, fault in faults.items()}
    rows |= first_look.with_kinds(rows, embeddings, kinds, model)
    calls = 0
    if plan.unsure(rows) or plan.to_read(rows):
        backend = connect()
        with open_answers(_answers_file(answers, folder, backend)) as saved:
            batch = partial(Batch, backend, figures, saved, workers)
            calls = plan.carry_out(rows, batch, max_paid_calls)
    columns = tuple(extract.model_fields if isinstance(extract, type) else extract or ())
    return FigureTable(list(rows.values()), calls, embeddings, figures, model, columns)


def _default_threshold(kinds: first_look.Kinds, question: str | None) -> float:
    """The local model is trusted less with the kind, and a classifier's labels beat it."""
    if question is not None or connect().url:
        return THRESHOLD
    return LOCAL_THRESHOLD if isinstance(kinds, Mapping) else 0


def _answers_file(given: str | Path | None, folder: Path, backend: Backend) -> Path:
    """Free replies about a folder that cannot be written to are kept in the cache."""
    if given:
        return Path(given).expanduser()
    if backend.paid or os.access(folder, os.W_OK):
        return folder / ANSWERS_FILE
    with suppress(OSError):  # opening the file will say so
        cache_dir().mkdir(parents=True, exist_ok=True)
    return cache_dir(ANSWERS_FILE)


def _check_settings(threshold: float, workers: int, max_paid_calls: int) -> None:
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold is a probability from 0 to 1, not {threshold}.")
    if not 1 <= workers <= MAX_WORKERS:
        raise ValueError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    if not isinstance(max_paid_calls, int | np.integer) or max_paid_calls < 0:
        raise ValueError(
            f"max_paid_calls must be a whole number, 0 or more, not {max_paid_calls!r}."
        )


def _meanings(kinds: list[str], keywords: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The kind that each lower-case word or phrase stands for."""
    if unknown := set(keywords) - set(kinds):
        raise ValueError(
            f"keywords has {sorted(unknown)}, which are not among the kinds: {', '.join(kinds)}."
        )
    meanings: dict[str, str] = {}
    for kind in kinds:
        words = keywords.get(kind, [])
        for word in [kind, *([words] if isinstance(words, str) else words)]:
            if not plain(word) or meanings.setdefault(plain(word), kind) != kind:
                raise ValueError(f"The name or keyword {word!r} is empty, or belongs to two kinds.")
    return meanings

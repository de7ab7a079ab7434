"""One question about many images: a few at a time, each answer saved at once."""

import threading
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from itertools import starmap

from cliplab.chat.asking import Question
from cliplab.chat.backend import Backend
from cliplab.chat.failures import ChatError, ServiceError, SetupError
from cliplab.chat.image_urls import image_url
from cliplab.chat.mining.figure_table import Figure, describe_unreadable
from cliplab.chat.mining.saved_replies import SavedAnswers, answer_key
from cliplab.chat.replies import Reply
from cliplab.data.images import ImageError
from cliplab.progress import progress

MAX_FAILURES_IN_A_ROW = 20


@dataclass
class Batch:
    """`run` gives each image its reply, or why it has none. `calls` counts new questions."""

    backend: Backend
    figures: Mapping[str, Figure]
    saved: SavedAnswers
    workers: int
    question: Question
    calls: int = 0
    _keys: dict[str, str] = field(default_factory=dict)
    _failures: dict[str, str] = field(default_factory=dict)
    _failures_in_a_row: int = 0
    _stopped: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def unasked(self, names: Collection[str]) -> dict[str, str]:
        """The names of the figures that need a call, by key, so that copies cost one."""
        keys = {self._key(name): name for name in names}
        limit = self.question.max_tokens
        return {
            key: name
            for key, name in keys.items()
            if key not in self._failures and not self.saved.settles(key, limit)
        }

    def run(self, names: Collection[str]) -> dict[str, Reply | str]:
        if unasked := self.unasked(names):
            self._ask_all(unasked)
        keys = {name: self._key(name) for name in names}
        return {
            name: self._failures.get(key) or self.saved.replies[key] for name, key in keys.items()
        }

    def _key(self, name: str) -> str:
        if name not in self._keys:
            try:
                key = answer_key(self.figures[name], self.backend.model, self.question.wording)
            except ImageError as error:
                key, self._failures[name] = name, describe_unreadable(error)
            self._keys[name] = key
        return self._keys[name]

    def _ask_all(self, unasked: dict[str, str]) -> None:
        done: Iterator[None]
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                if self.backend.checkpoint:  # the local model runs in this thread
                    done = starmap(self._ask, unasked.items())
                else:
                    jobs = [pool.submit(self._ask, key, name) for key, name in unasked.items()]
                    done = (job.result() for job in as_completed(jobs))
                list(progress(done, f"Asking {self.backend.model}", len(unasked)))
            except ChatError as error:
                raise type(error)(
                    f"{error} The answers so far are saved; the next run continues from them."
                ) from None
            finally:
                self._stopped.set()  # on Ctrl+C too; requests under way finish and are saved

    def _ask(self, key: str, name: str) -> None:
        if self._stopped.is_set():
            return
        try:
            self._ask_and_save(key, name)
        except BaseException:
            self._stopped.set()
            raise

    def _ask_and_save(self, key: str, name: str) -> None:
        try:
            url = image_url(self.figures[name])
            with self._lock:
                self.calls += 1
            reply = self.question.put(self.backend, url)
        except ImageError as error:
            self._failures[key] = describe_unreadable(error)
        except SetupError:
            raise
        except ChatError as error:
            self._failures[key] = str(error)
            self._count_failure(str(error))
        else:
            self.saved.add(key, name.rpartition("/")[2], reply, self.question.max_tokens)
            if reply.text or reply.refused:
                self._failures_in_a_row = 0
            else:  # a reasoning model can spend all its tokens, and our money, on no answer at all
                self._count_failure(reply.problem)

    def _count_failure(self, problem: str) -> None:
        with self._lock:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise ServiceError(f"{MAX_FAILURES_IN_A_ROW} requests in a row failed. {problem}")

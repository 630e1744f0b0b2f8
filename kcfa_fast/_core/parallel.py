"""Running kernels on threads, with progress and cancellation.

The pool lives for one call, which keeps it safe after a fork. The calling thread works too, and is the only
one that reports progress, so Ctrl-C and an exception from the callback stop the others at their next task.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from .types import Progress

PART_STEPS = 1000  # in which a part of a job reports its progress
REPORT_INTERVAL = 0.1  # seconds, while the calling thread waits for a long task


def part_of(progress: Progress | None, number: int, count: int) -> Progress | None:
    """A callback for one of several equal parts of a job."""
    if progress is None:
        return None
    return lambda done, total: progress(
        PART_STEPS * number + (PART_STEPS * done // total if total else PART_STEPS), PART_STEPS * count
    )


class WorkerPool:
    """The threads of one call."""

    def __init__(self, threads: int, progress: Progress | None, total: int) -> None:
        self.threads = threads
        self._progress, self._total, self._done = progress, total, 0.0
        self._caller = threading.get_ident()
        self._lock = threading.Lock()
        self._executor: ThreadPoolExecutor | None = None
        self._failure: BaseException | None = None

    def __enter__(self) -> WorkerPool:
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        self._failure = self._failure or failure
        if self._executor is not None:
            self._executor.shutdown()
        self._failure = None  # Its traceback refers to this pool, and a cycle would keep every buffer.
        if failure is None and self._progress is not None:
            self._progress(self._total, self._total)

    def advance(self, work: float) -> None:
        """Count work as done. Raises if the call has failed on another thread."""
        if self._failure is not None:
            raise CancelledError
        if self._progress is not None:
            with self._lock:
                self._done += work
            if threading.get_ident() == self._caller:
                self._progress(min(int(self._done), self._total - 1), self._total)

    def run[Item](
        self, task: Callable[[Item], object], items: Sequence[Item], work: float, threads: int
    ) -> None:
        """Call the task on each item, in any order; together they count as ``work``."""
        if len(items) == 1:
            task(items[0])
            self.advance(work)
            return
        rest, each = iter(items[1:]), work / max(len(items), 1)
        helpers = []
        for _ in range(min(threads, len(items)) - 1):
            self._executor = self._executor or ThreadPoolExecutor(self.threads - 1, "kcfa-fast")
            helpers.append(self._executor.submit(self._drain, task, rest, each))
        # The first item stays on this thread, from which it can call on the helpers once they are free.
        self._drain(task, chain(items[:1], rest), each)
        for helper in helpers:
            if not helper.cancel():
                self._await(helper)
        if self._failure is not None:
            raise self._failure

    def _drain[Item](self, task: Callable[[Item], object], remaining: Iterator[Item], work: float) -> None:
        try:
            for item in remaining:
                task(item)
                self.advance(work)
        except BaseException as failure:
            self._failure = self._failure or failure

    def _await(self, helper: Future[None]) -> None:
        while (
            self._progress is not None and self._failure is None and wait([helper], REPORT_INTERVAL).not_done
        ):
            with suppress(CancelledError):  # `run` raises the failure behind it
                self.advance(0)
        helper.result()


class TaskScope(NamedTuple):
    """A part of the job: the threads that it may use, and the progress that it stands for."""

    pool: WorkerPool
    threads: int
    work: float

    def share(self, fraction: float) -> TaskScope:
        return TaskScope(self.pool, self.threads, self.work * fraction)

    def finish(self) -> None:
        """Count this part as done."""
        self.pool.advance(self.work)

    def check(self) -> None:
        """Let a long task be cancelled."""
        self.pool.advance(0)

    def run[Item](self, task: Callable[[Item], object], items: Sequence[Item]) -> None:
        """Call the task on each item, in any order, and count this part as done."""
        self.pool.run(task, items, self.work, self.threads)

    def both[First, Second](
        self, one: Callable[[], First], other: Callable[[], Second]
    ) -> tuple[First, Second]:
        """The results of two independent calls, which are made at once if there is a thread to spare."""
        if self.threads == 1:
            return one(), other()
        results: list[Any] = [one, other]
        self.pool.run(partial(_call_in_place, results), (0, 1), 0, self.threads)
        return results[0], results[1]


def _call_in_place(calls: list[Any], number: int) -> None:
    calls[number] = calls[number]()

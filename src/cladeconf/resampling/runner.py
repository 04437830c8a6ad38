"""Seeded blocks of work, and the threads that run them."""

import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the blocks that are done and the blocks in all."""


@dataclass(frozen=True)
class Runner:
    """Runs blocks of work. A block's random stream depends on the seed, its stage and its number,
    and results come back in order, so the number of threads cannot change an answer.
    """

    seed: int
    threads: int = 1
    progress: Progress | None = None

    def rng(self, stage: str, block: int = 0) -> np.random.Generator:
        """Return the stream of one block."""
        key = (zlib.crc32(stage.encode()), block)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def map(
        self,
        stage: str,
        work: Callable[[np.random.Generator, Item], Outcome],
        items: Sequence[Item],
    ) -> Iterator[Outcome]:
        """Yield ``work(rng, item)`` for each item, in order."""
        calls = ((self.rng(stage, block), item) for block, item in enumerate(items))
        if self.threads == 1 or len(items) == 1:
            outcomes: Iterator[Outcome] = (work(*call) for call in calls)
        else:
            outcomes = self._on_threads(work, calls)
        for done, outcome in enumerate(outcomes, start=1):
            if self.progress:
                self.progress(stage, done, len(items))
            yield outcome

    def _on_threads(
        self,
        work: Callable[[np.random.Generator, Item], Outcome],
        calls: Iterator[tuple[np.random.Generator, Item]],
    ) -> Iterator[Outcome]:
        # A short queue bounds the memory of finished blocks, and lets Ctrl-C act at once.
        pool = ThreadPoolExecutor(self.threads)
        queued: deque[Future[Outcome]] = deque()
        try:
            for call in calls:
                queued.append(pool.submit(work, *call))
                if len(queued) > 3 * self.threads:
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def block_sizes(total: int, largest: int) -> list[int]:
    """Divide a total into blocks of one size, and what is left."""
    n_full, rest = divmod(total, largest)
    return [largest] * n_full + [rest] * (rest > 0)

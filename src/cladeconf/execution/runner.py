"""Seeded blocks of work."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from cladeconf.execution.checkpoint import KEY_BYTES, Checkpoint
from cladeconf.execution.digests import structure_digest
from cladeconf.execution.dispatch import Done, Threads, WorkerLost, Workers, in_order
from cladeconf.execution.stages import Stage

_log = logging.getLogger(__name__)

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the blocks that are done and the blocks in all."""


@dataclass(frozen=True)
class Runner:
    """Runs blocks of work. A block's random stream depends on the seed, its stage and its number,
    and results come back in order, so neither threads, a cluster nor resuming can change an answer.

    Attributes
    ----------
    workers
        Those that take the place of the threads.
    key, label
        Of the stages that it is `within`: for streams and checkpoints, and for progress.
    """

    seed: int
    threads: int = 1
    progress: Progress | None = None
    workers: Workers | None = None
    checkpoint: Checkpoint | None = None
    key: str = ""
    label: str = ""

    def within(self, stage: Stage, number: int = 0, subject: Sequence[int] = ()) -> "Runner":
        """Return the runner of a stage's inner steps, which has streams of its own.

        They differ with the ``number`` of a round, and with the splits that are the ``subject``.
        """
        label = f"{stage.value} {number}" if number else stage.value
        key = ",".join([stage.name, *(f"{part:x}" for part in (number, *subject))])
        self._announce(label)
        return replace(self, key=f"{self.key}{key}/", label=f"{self.label}{label}, ")

    def _announce(self, label: str) -> None:
        if self.progress:
            _log.debug("A stage begins.", extra={"stage": self.label + label})

    def rng(self, stage: Stage, block: int = 0) -> np.random.Generator:
        """Return the stream of one block."""
        return _stream(self.seed, self.key + stage.name, block)

    def map(
        self,
        stage: Stage,
        work: Callable[[np.random.Generator, Item], Outcome],
        items: Sequence[Item],
    ) -> Iterator[Outcome]:
        """Yield ``work(rng, item)`` for each item, in order.

        The work and the items must pickle, and the outcomes be such as `records` can save.
        """
        jobs = zip(self._keys(self.key + stage.name, work, items), enumerate(items), strict=False)
        seeded = partial(_run_block, work, self.seed, self.key + stage.name)
        yield from self.run(stage, seeded, jobs, len(items), self._save)

    def run(
        self,
        stage: Stage,
        work: Callable[[Item], Outcome],
        jobs: Iterable[tuple[bytes, Item]],
        n_jobs: int,
        save: Callable[[bytes, Done], None],
        lookahead: int = 3,
        if_lost: Callable[[WorkerLost], Outcome] | None = None,
    ) -> Iterator[Outcome]:
        """Do jobs that have their own keys, and need no stream, as `in_order` describes."""
        workers = self.workers or (Threads(self.threads) if self.threads > 1 else None)
        begun = False
        self._announce(stage.value)

        def finish(key: bytes, done: Done) -> None:
            nonlocal begun
            begun = True
            save(key, done)

        outcomes = in_order(
            work,
            jobs,
            n_jobs,
            workers if n_jobs > 1 else None,
            self.checkpoint,
            finish,
            lookahead,
            if_lost,
        )
        for count, outcome in enumerate(outcomes, start=1):
            # What a checkpoint gives at once says nothing of the time that is left.
            if self.progress and begun:
                self.progress(self.label + stage.value, count, n_jobs)
            yield outcome

    @contextmanager
    def side_by_side(self) -> Iterator[Mapper]:
        """Yield a `map` on this process's threads, for steps too short to seed, save or send."""
        if self.threads == 1:
            yield map
            return
        with ThreadPoolExecutor(self.threads) as pool:
            yield pool.map

    def _keys(self, key: str, work: object, items: Sequence[object]) -> Iterator[bytes]:
        if not self.checkpoint:
            return repeat(b"")
        whole = structure_digest((next(self.checkpoint.stages), key, work, items))
        digests = (hashlib.sha256(whole + b"%d" % block) for block in range(len(items)))
        return (digest.digest()[:KEY_BYTES] for digest in digests)

    def _save(self, key: bytes, done: Done) -> None:
        if self.checkpoint:
            self.checkpoint.save(key, done.outcome, done.seconds)


def _stream(seed: int, key: str, block: int) -> np.random.Generator:
    digest = int.from_bytes(hashlib.sha256(key.encode()).digest()[:16])
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(digest, block)))


def _run_block(
    work: Callable[[np.random.Generator, Item], Outcome],
    seed: int,
    key: str,
    job: tuple[int, Item],
) -> Outcome:
    return work(_stream(seed, key, job[0]), job[1])


def block_sizes(total: int, largest: int) -> list[int]:
    """Divide a total into blocks of one size, and what is left."""
    n_full, rest = divmod(total, largest)
    return [largest] * n_full + ([rest] if rest else [])


def blocks_of(items: Sequence[Item], largest: int) -> list[Sequence[Item]]:
    """Divide items as `block_sizes` divides their number."""
    return [items[at : at + largest] for at in range(0, len(items), largest)]

"""Processes of this machine, for many small jobs that spend their time holding the GIL.

`ProcessPoolExecutor` would run the user's script again in each, and leave them behind on a kill.
loky too leaves them behind, starts more slowly, and can print tracebacks and warnings on Ctrl-C.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


class ChildEnded(BrokenExecutor):
    """One child has ended during a call. The executor itself can go on."""


class Processes(ThreadPoolExecutor):
    """Each thread passes its calls to a child, which ends as soon as this process does."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._own = threading.local()
        self._children: list[subprocess.Popen[bytes]] = []
        self._starting, self._ended = threading.Lock(), False

    def submit(
        self, function: Callable[..., Outcome], /, *arguments: Any, **named: Any
    ) -> "Future[Outcome]":
        return super().submit(self._call, (function, arguments, named))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """End the children, without waiting for their calls."""
        with self._starting:
            self._ended = True
        for child in self._children:
            child.kill()
        super().shutdown(cancel_futures=True)
        for child in self._children:
            with suppress(BrokenPipeError), child:
                pass

    def _child(self) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._ended:
                raise BrokenExecutor("the processes have been ended")
            if not hasattr(self._own, "child"):
                self._own.child = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ
                    | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                    process_group=0,  # Ctrl-C is for the parent to handle.
                )
                self._children.append(self._own.child)
        child: subprocess.Popen[bytes] = self._own.child
        return child

    def _call(self, call: Any) -> Any:
        child = self._child()
        assert child.stdin
        assert child.stdout
        try:
            pickle.dump(pickle.dumps(call), child.stdin)
            child.stdin.flush()
            outcome, error = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            del self._own.child  # The next call starts another.
            raise ChildEnded(f"its exit status was {child.wait()}") from None
        if error:
            raise error
        return outcome


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments, named = pickle.loads(calls.get())
            answer = pickle.dumps((function(*arguments, **named), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        try:
            answers.write(answer)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    _serve()

"""A call made in another process, for work that holds the GIL: compiling, and kernels as plain Python."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class Call[Answer]:
    """It starts at once. Unlike a worker of `multiprocessing`, it is silent at Ctrl-C, and never lingers."""

    def __init__(self, function: Callable[..., Answer], *arguments: Any, **environment: str) -> None:
        # That of this very package, and not whatever the current folder holds.
        path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | environment | {"PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()

    def answer(self) -> Answer:
        """Wait for it. If it fails, the caller can learn why by making the call itself."""
        said, _ = self._process.communicate()
        if self._process.returncode != 0:
            raise ChildProcessError
        answer: Answer = pickle.loads(said)
        return answer

    def stop(self) -> None:
        self._process.kill()


if __name__ == "__main__":
    gc.disable()  # it is over in seconds, and compiling makes very many objects
    function, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(function(*arguments), sys.stdout.buffer)
    gc.freeze()

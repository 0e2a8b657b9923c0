"""Slowing down the guessing of passwords."""

from collections import deque
from threading import Lock
from time import monotonic

from songtree.errors import ThrottledError

WINDOW_S = 900
PER_NAME_AND_ADDRESS = 5
PER_NAME = 50
PER_ADDRESS = 100


class Throttle:
    """The tightest limit is by name and address, so that one guesser cannot lock a user out."""

    def __init__(self) -> None:
        self._tries: deque[tuple[float, str, str]] = deque()
        self._lock = Lock()

    def attempt(self, name: str, address: str) -> None:
        """Counts the try before it is checked, so that guesses sent at once are counted too."""
        with self._lock:
            while self._tries and self._tries[0][0] < monotonic() - WINDOW_S:
                self._tries.popleft()
            same = [(n == name, a == address) for _, n, a in self._tries]
            if (
                same.count((True, True)) >= PER_NAME_AND_ADDRESS
                or sum(by_name for by_name, _ in same) >= PER_NAME
                or sum(by_address for _, by_address in same) >= PER_ADDRESS
            ):
                raise ThrottledError(f"Too many tries. Wait {WINDOW_S // 60} minutes.")
            self._tries.append((monotonic(), name, address))

    def lift(self, name: str) -> None:
        """Forget the guesses at a password that has been replaced."""
        with self._lock:
            self._tries = deque(each for each in self._tries if each[1] != name)

    def succeeded(self, name: str, address: str) -> None:
        with self._lock:
            self._tries = deque(each for each in self._tries if each[1:] != (name, address))

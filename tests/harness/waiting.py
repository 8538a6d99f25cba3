"""Tests wait for conditions, never for a length of time."""

import time

PATIENCE = 60


def eventually(check, timeout=PATIENCE):
    """Calls `check` until it returns something true, and returns that. A failed assertion counts as not yet."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while True:
        try:
            if result := check():
                return result
            failure = AssertionError(f"still {result!r} after {timeout} s")
        except AssertionError as error:
            failure = error
        if time.monotonic() > deadline:
            raise failure
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)

"""The growing pause between attempts: to restart a container, to pull an image, to mount a volume."""

from dataclasses import dataclass

FIRST, LONGEST, FORGOTTEN_AFTER = 10, 300, 600


@dataclass(slots=True)
class Backoff:
    seconds: int = 0
    """Simulated ones. The first attempt after a failure is not held back."""
    since: float = 0

    @classmethod
    def after(cls, restarts: int, since: float) -> "Backoff":
        return cls(min(FIRST << min(restarts - 1, 8), LONGEST) if restarts else 0, since)

    def lengthen(self, now: float) -> None:
        self.seconds, self.since = min(2 * self.seconds or FIRST, LONGEST), now

    def __str__(self) -> str:
        minutes, seconds = divmod(self.seconds, 60)
        return f"{minutes}m{seconds}s" if minutes else f"{seconds}s"

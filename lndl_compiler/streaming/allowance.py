"""Keeps a stream linear, where work is repeated over the text so far."""


class Allowance:
    """Lets each character that has come be gone over `times` times, with `free` more in all."""

    def __init__(self, times: int, free: int = 0) -> None:
        self._times, self._spent = times, -free

    def take(self, cost: int, length: int) -> bool:
        """Whether `cost` characters may be gone over, now that `length` have come."""
        if self._spent + cost > self._times * length:
            return False
        self._spent += cost
        return True

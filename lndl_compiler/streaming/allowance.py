"""A budget for rereading the text so far, which keeps a stream's total work linear."""


class Allowance:
    """Allows rereading `times` characters for each one received, plus `free` characters."""

    def __init__(self, times: int, free: int = 0) -> None:
        self._times, self._spent = times, -free

    def take(self, cost: int, length: int) -> bool:
        """Spends `cost` and returns True, if the budget for `length` characters allows it."""
        if self._spent + cost > self._times * length:
            return False
        self._spent += cost
        return True

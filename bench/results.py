"""Measured figures beside their targets."""


class Results:
    def __init__(self) -> None:
        self.rows: list[tuple[str, float, float]] = []
        self.failures: list[str] = []

    def at_most(self, title: str, measured: float, target: float) -> None:
        self.rows.append((title, measured, target))

    def all_met(self) -> bool:
        return not self.failures and all(measured <= target for _, measured, target in self.rows)

    def show(self) -> None:
        print(f"\n{'':56}{'measured':>10}{'at most':>10}")
        for title, measured, target in self.rows:
            verdict = "" if measured <= target else "  MISSED"
            print(f"{title:56}{measured:10.3f}{target:10.3f}{verdict}")
        for failure in self.failures:
            print(f"FAILED  {failure}")

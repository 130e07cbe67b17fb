"""The results as a Markdown table, with each ratio beside its target."""

from __future__ import annotations

from bench.measure import Figure

MIB = 1 << 20
HEADER = ("Workload", "dimid", "Compared with", "Its figure", "Result", "Target", "Met")


def describe(figure: Figure) -> str:
    seconds = figure.seconds
    parts = [
        f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms",
        f"{float(f'{figure.rate:.3g}'):,.0f}/s",
    ]
    if figure.memory is not None:
        parts.append(f"{figure.memory / MIB:,.0f} MiB")
    return ", ".join(parts)


class Table:
    """Prints each row as it comes. A target of None shows the ratio alone."""

    def __init__(self) -> None:
        self.missed: list[str] = []
        self._started = False

    def faster(self, title: str, ours: Figure, peer: Figure, target: float | None = None) -> None:
        """Our rate must be at least `target` times the peer's."""
        ratio = ours.rate / peer.rate
        self.row(
            title,
            (describe(ours), peer.name, describe(peer), f"{ratio:.2f}× its rate"),
            None if target is None else (f"≥ {target:g}×", ratio >= target),
        )

    def within(self, title: str, ours: Figure, limit: Figure, target: float | None = None) -> None:
        """Our time for each item must be at most `target` times the limit's."""
        ratio = limit.rate / ours.rate
        self.row(
            title,
            (describe(ours), limit.name, describe(limit), f"{ratio:.2f}× its time"),
            None if target is None else (f"≤ {target:g}×", ratio <= target),
        )

    def at_most(self, title: str, value: float, target: float, unit: str) -> None:
        """For a figure that is not a ratio of times, such as memory."""
        cells = ("", "", "", f"{value:,.4g} {unit}")
        self.row(title, cells, (f"≤ {target:g} {unit}", value <= target))

    def row(
        self, title: str, cells: tuple[str, str, str, str], target: tuple[str, bool] | None
    ) -> None:
        """`cells` are our figure, the peer's name, its figure and the result."""
        if not self._started:
            self._started = True
            print(f"| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
        wanted, met = target or ("", True)
        verdict = "" if target is None else "yes" if met else "**no**"
        print(f"| {' | '.join((title, *cells, wanted, verdict))} |", flush=True)
        if not met:
            self.missed.append(title)

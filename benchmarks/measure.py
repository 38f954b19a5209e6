"""Timing and printing."""

import time
from collections.abc import Callable, Mapping


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_seconds(contenders: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """The best of several rounds, taken in turns so that a slow spell of the machine hits all alike."""
    timings = [{name: seconds(work) for name, work in contenders.items()} for _ in range(rounds)]
    return {name: min(timing[name] for timing in timings) for name in contenders}


def show(title: str, rates: Mapping[str, float], unit: str = "reviews/s") -> None:
    """The first rate is ours."""
    ours = next(iter(rates.values()))
    print(f"\n{title}\n\n| | {unit} | First row's speed-up |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {ours / rate:.2f}x |", flush=True)

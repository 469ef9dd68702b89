"""Interleaved timing, and the output of Markdown tables."""

import math
import time


def measure_min_times(calls, budget=0.3):
    """Return the minimum time in seconds of each of `calls`, within about `budget` seconds each.

    The calls are interleaved, so that noise affects them equally.
    """
    min_times, used_budgets = [math.inf] * len(calls), [0.0] * len(calls)
    while pending_indices := [i for i, used in enumerate(used_budgets) if used < budget]:
        for index in pending_indices:
            start = time.perf_counter()
            calls[index]()
            seconds = time.perf_counter() - start
            min_times[index] = min(min_times[index], seconds)
            # Every call runs at least twice, because the first run may compile or fill caches.
            used_budgets[index] += min(max(seconds, budget / 200), budget / 2)
    return min_times


def print_table(title, header, rows):
    """Print a Markdown table, each of `rows` as soon as it is measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def format_number(number):
    """Return `number` with two or three significant digits."""
    return f"{number:.2f}" if number < 10 else f"{number:.0f}"

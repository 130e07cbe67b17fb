#!/usr/bin/env python3
"""Prints made-up traffic as TSV: page views for `dimid load`, or events for `dimid run users`."""

import argparse
import random
from collections.abc import Iterator
from datetime import date, datetime, timedelta, timezone

# Each kind of visitor: platform, browser, versions, and how common it is.
VISITORS = [
    ("website", "Chrome", ["119", "120", "121"], 40),
    ("website", "Firefox", ["120", "121"], 9),
    ("website", "Edge", ["120"], 7),
    ("android", "Chrome", ["119", "120"], 24),
    ("ios", "Safari", ["16.6", "17.2"], 20),
]
WEIGHTS = [kind[3] for kind in VISITORS]


def visitor(rng: random.Random) -> tuple[str, str, str]:
    platform, browser, versions, _ = rng.choices(VISITORS, WEIGHTS)[0]
    return platform, browser, rng.choice(versions)


def views(rng: random.Random, days: list[date]) -> Iterator[tuple[object, ...]]:
    yield "date", "platform_name", "browser_name", "browser_version", "views"
    for _ in range(25_000):
        yield rng.choice(days), *visitor(rng), 1


def events(rng: random.Random, days: list[date]) -> Iterator[tuple[object, ...]]:
    """An audience that grows, and is quieter at weekends. A user's first event is `e_l`."""
    yield "s_time", "en", "u_ud", "pl", "browser", "browser_v"
    users: list[tuple[str, ...]] = []
    for number, day in enumerate(days):
        midnight = int(datetime(day.year, day.month, day.day, tzinfo=timezone.utc).timestamp())
        pace = rng.uniform(0.9, 1.1) * (0.6 if day.weekday() >= 5 else 1)
        for _ in range(int((300 + 12 * number) * pace)):
            users.append((f"u{len(users)}", *visitor(rng)))
            yield midnight * 1000 + rng.randrange(86_400_000), "e_l", *users[-1]
        for user in rng.choices(users, k=int(len(users) * 0.5 * pace)):
            yield midnight * 1000 + rng.randrange(86_400_000), "e_pv", *user


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["views", "events"])
    parser.add_argument("first", type=date.fromisoformat, help="the first day, as YYYY-MM-DD")
    parser.add_argument("last", type=date.fromisoformat, help="the last day")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    days = [options.first + timedelta(n) for n in range((options.last - options.first).days + 1)]
    if not days:
        parser.error("the last day is before the first")
    generate = views if options.kind == "views" else events
    for row in generate(random.Random(options.seed), days):
        print("\t".join(map(str, row)))


if __name__ == "__main__":
    main()

"""Events for the `users` job, and a plain model of what it must publish."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta, timezone
from typing import NamedTuple

from harness import Warehouse

Figures = dict[tuple[str, ...], tuple[int, int, int]]
FIRST_DAY = date(2027, 3, 1)


class Event(NamedTuple):
    s_time: int | str
    en: str
    pl: str
    u_ud: str
    browser: str
    browser_v: str


def day(number: int) -> str:
    return str(FIRST_DAY + timedelta(number))


def ms(instant: str) -> int:
    return round(datetime.fromisoformat(instant.replace("Z", "+00:00")).timestamp() * 1000)


def visit(number: int, user: str, pl: str = "web", browser: str = "Chrome/1") -> Event:
    name, _, version = browser.partition("/")
    return Event(ms(f"{day(number)}T12:00Z"), "e_pv", pl, user, name, version)


def launch(number: int, user: str, pl: str = "web", browser: str = "Chrome/1") -> Event:
    return visit(number, user, pl, browser)._replace(en="e_l")


def tsv(events: Iterable[Event]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in [Event._fields, *events])


def _keys(event: Event) -> set[tuple[str, ...]]:
    name = event.browser or "unknown"
    version = (event.browser and event.browser_v) or "unknown"
    browsers = [(), (name, version), (name, "all")]
    return {(platform, *browser) for platform in (event.pl, "all") for browser in browsers}


def model(events: Iterable[Event], days: Collection[str]) -> Figures:
    """(day, platform[, browser, version]) -> (active, new, total), once `days` are published."""
    active, new = defaultdict(set), defaultdict(set)
    for event in events:
        if event.s_time and event.pl and event.u_ud:
            on = str(datetime.fromtimestamp(int(event.s_time) // 1000, timezone.utc).date())
            for key in _keys(event):
                active[(on, *key)].add(event.u_ud)
                if event.en == "e_l":
                    new[(on, *key)].add(event.u_ud)
    figures = {}
    for key in {row[1:] for row in active}:
        total = 0
        for on in sorted(set(days)):
            row = (on, *key)
            total += len(new.get(row, ()))
            if total or row in active:
                figures[row] = (len(active.get(row, ())), len(new.get(row, ())), total)
    return figures


def published(warehouse: Warehouse) -> Figures:
    """Both tables, in the form of `model`."""
    figures = "active_users, new_install_users, total_install_users"
    joins = (
        "JOIN dimension_date d ON d.id = date_dimension_id"
        " JOIN dimension_platform p ON p.id = platform_dimension_id"
    )
    rows = warehouse.sql(f"SELECT calendar, platform_name, {figures} FROM stats_user {joins}")
    rows += warehouse.sql(
        f"SELECT calendar, platform_name, browser_name, browser_version, {figures}"
        f" FROM stats_device_browser {joins}"
        " JOIN dimension_browser b ON b.id = browser_dimension_id"
    )
    return {(str(row[0]), *row[1:-3]): row[-3:] for row in rows}

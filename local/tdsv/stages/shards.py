"""Going through one job's share of the work."""

import logging
from collections.abc import Iterator, Sequence

log = logging.getLogger(__name__)


def share[T](items: Sequence[T], shard: str) -> Sequence[T]:
    """The items of a shard such as "1of4". Results do not depend on how they are shared out."""
    number, count = map(int, shard.split("of"))
    return items[number - 1 :: count]


def progress[T](items: Sequence[T], what: str) -> Iterator[T]:
    """Go through `items`, and log each twentieth of the way."""
    for done, item in enumerate(items):
        if done % (len(items) // 20 + 1) == 0:
            log.info("%d of %d %s", done, len(items), what)
        yield item

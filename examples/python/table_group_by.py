"""A group-by on a table of NumPy columns: each store's orders, takings and last day, and its running balance."""

from typing import Any

import numpy as np

import upsweep

Table = dict[str, Any]


def random_orders(rows: int) -> Table:
    random = np.random.default_rng(0)
    return {
        "store": random.choice([104, 211, 350, 977], rows),
        "day": np.datetime64("2025-01-01") + random.integers(0, 365, rows),
        "cents": random.integers(100, 20_000, rows),
    }


def by_store(orders: Table) -> Table:
    stores, ids, counts = upsweep.unique(orders["store"], return_inverse=True, return_counts=True)
    return {
        "store": stores,
        "orders": counts,
        "cents": upsweep.reduce_by_id(orders["cents"], ids, len(stores)),
        "last day": upsweep.reduce_by_id(orders["day"], ids, len(stores), "maximum"),
    }


def running_balances(orders: Table) -> Any:
    """For each row, its store's takings up to and including it, in the order of the days."""
    order = upsweep.lexsort([orders["day"], orders["store"]])
    _, counts = upsweep.unique_consecutive(orders["store"][order], return_counts=True)
    balances = np.empty(len(order), "int64")
    balances[order] = upsweep.scan(orders["cents"][order], offsets=upsweep.offsets(counts))
    return balances


if __name__ == "__main__":
    table = random_orders(100_000)
    summary = by_store(table)
    for row in [summary, *zip(*summary.values(), strict=True)]:
        print(*(f"{cell!s:>12}" for cell in row))
    print("The first order left its store with", running_balances(table)[0], "cents")

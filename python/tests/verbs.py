"""Each verb of static shape as a function of one array, beside the same in a framework's own operators.

`xp` is `torch` or `jax.numpy`. The array has `SHAPE`, and holds distinct numbers between 0 and 2. Some offsets, ids and
masks depend on it, so that a trace or a batch cannot take them for constants.
"""

import itertools
import math

import numpy as np

import upsweep

SHAPE = (6, 2)
ROWS = range(SHAPE[0])
OFFSETS = [0, 0, 3, 4, 6]
IDS = [2, 0, 7, 2, -1, 2]
IDENTITIES = {"add": 0, "multiply": 1, "minimum": math.inf, "maximum": -math.inf, "logaddexp": -math.inf}


def example(seed):
    """With a different count of items above 1 in the first column for each of three seeds."""
    x = (np.random.default_rng(seed).permutation(12).reshape(SHAPE) + 1.5) / 14
    x[: 2 + seed % 3, 0] += 1
    return x


def finite(xp, x):
    return xp.where(xp.isinf(x), 0, x)


def segments(offsets):
    return [range(*ends) for ends in itertools.pairwise(offsets or [0, SHAPE[0]])]


def running(xp, op, rows, like):
    """From the identity on."""
    return [xp.full_like(like, IDENTITIES[op]), *itertools.accumulate(rows, getattr(xp, op))]


def scan(xp, x, op, exclusive=False, reverse=False, offsets=None):
    results = {}
    for part in segments(offsets):
        order = part[:: -1 if reverse else 1]
        results |= zip(order, running(xp, op, [x[i] for i in order], x[0])[not exclusive :], strict=False)
    return xp.stack([results[i] for i in ROWS])


def totals(xp, x, op, groups):
    return xp.stack([running(xp, op, [x[i] for i in group], x[0])[-1] for group in groups])


def recurrence(xp, a, b, reverse=False, offsets=None, initial=None):
    states = {}
    for number, part in enumerate(segments(offsets)):
        state = 0 if initial is None else initial[number]
        for i in part[:: -1 if reverse else 1]:
            state = states[i] = a[i % len(a)] * state + b[i]
    return xp.stack([states[i] for i in ROWS])


def in_order(xp, x):
    return xp.stack([column[xp.argsort(column)] for column in x.T], 1)


def best_two(xp, x):
    return xp.concatenate([-in_order(xp, -x), xp.zeros_like(x[:1])])[:2]


def first_kept(xp, x, mask, size):
    places = xp.cumsum(mask, 0) - 1
    return xp.stack([sum(xp.where(mask[i] & (places[i] == j), x[i], 0) for i in range(len(x))) for j in range(size)])


def is_large(x):
    return x[:, 0] > 1


def ids_of(x):
    return is_large(x) * 2


def cuts(xp, x):
    count = is_large(x).sum()
    return xp.stack([count * 0, count, count * 0 + SHAPE[0]])


def whole(x):
    """Small integers, with repeats."""
    return (x[:, 1] > 0.3) * 1 + (x[:, 1] > 0.6) * 2


def places(xp, x):
    return xp.cumsum(xp.ones_like(whole(x)), 0) - 1


def scans_of(op):
    return {
        f"scan {op}": (lambda _, x: upsweep.scan(x, op, 0), lambda xp, x: scan(xp, x, op)),
        f"segmented scan {op}": (
            lambda xp, x: finite(xp, upsweep.scan(x, op, 0, True, True, OFFSETS)),
            lambda xp, x: finite(xp, scan(xp, x, op, True, True, OFFSETS)),
        ),
        f"reduce {op}": (lambda _, x: upsweep.reduce(x, op, 0), lambda xp, x: totals(xp, x, op, [ROWS])[0]),
        f"segmented reduce {op}": (
            lambda xp, x: finite(xp, upsweep.reduce(x, op, 0, OFFSETS)),
            lambda xp, x: finite(xp, totals(xp, x, op, segments(OFFSETS))),
        ),
        f"reduce_by_id {op}": (
            lambda xp, x: finite(xp, upsweep.reduce_by_id(x, IDS, 3, op)),
            lambda xp, x: finite(xp, totals(xp, x, op, [[1], [], [0, 3, 5]])),
        ),
    }


WITH_DERIVATIVES = {
    **{name: pair for op in IDENTITIES for name, pair in scans_of(op).items()},
    "flat cumsum": (lambda _, x: upsweep.cumsum(x.T), lambda xp, x: xp.cumsum(x.T.reshape(-1), 0)),
    "varying offsets": (
        lambda xp, x: upsweep.reduce(x, axis=0, offsets=cuts(xp, x)),
        lambda xp, x: xp.stack([(x * part[:, None]).sum(0) for part in (is_large(x), ~is_large(x))]),
    ),
    "varying ids": (
        lambda _, x: upsweep.reduce_by_id(x, ids_of(x), 3),
        lambda xp, x: xp.stack([(x * (ids_of(x) == group)[:, None]).sum(0) for group in range(3)]),
    ),
    "cdf": (lambda _, x: upsweep.cdf(x - 0.5, 0), lambda xp, x: xp.cumsum(xp.where(x > 0.5, x - 0.5, 0), 0)),
    "recurrence": (lambda _, x: upsweep.linear_recurrence(x, x * x, 0), lambda xp, x: recurrence(xp, x, x * x)),
    "recurrence with a number": (
        lambda _, x: upsweep.linear_recurrence(0.5, x, 0, initial=2),
        lambda xp, x: recurrence(xp, [0.5], x, initial=[2]),
    ),
    "recurrence with a shared factor": (
        lambda _, x: upsweep.linear_recurrence(x[0], x * x, 0, initial=x[1, 1]),
        lambda xp, x: recurrence(xp, x[:1], x * x, initial=[x[1, 1]]),
    ),
    "segmented recurrence": (
        lambda _, x: upsweep.linear_recurrence(x, x * x, 0, True, OFFSETS, x[1:5]),
        lambda xp, x: recurrence(xp, x, x * x, True, OFFSETS, x[1:5]),
    ),
    "complex recurrence": (
        lambda _, x: upsweep.linear_recurrence(x + 1j * x * x, x * 1j + 1, 0, initial=x[0] * (1 + 2j)).imag,
        lambda xp, x: recurrence(xp, x + 1j * x * x, x * 1j + 1, initial=[x[0] * (1 + 2j)]).imag,
    ),
    "complex products": (
        lambda _, x: (upsweep.cumprod(x + 1j * x * x, 0) + upsweep.reduce(x + 1j, "multiply", 0)).imag,
        lambda xp, x: (scan(xp, x + 1j * x * x, "multiply") + totals(xp, x + 1j, "multiply", [ROWS])).imag,
    ),
    "sort": (lambda _, x: upsweep.sort(x, 0), in_order),
    "segmented sort": (
        lambda _, x: upsweep.sort(x, 0, True, OFFSETS, return_indices=True)[0],
        lambda xp, x: xp.concatenate([-in_order(xp, -x[part.start : part.stop]) for part in segments(OFFSETS)[1:]]),
    ),
    "top_k": (lambda _, x: upsweep.top_k(x, 2, 0)[0], best_two),
    "top_k with lengths": (
        lambda xp, x: finite(xp, upsweep.top_k(x, 2, 0, lengths=[1, 5])[0]),
        lambda xp, x: xp.concatenate([best_two(xp, x[:1, :1]), best_two(xp, x[:5, 1:])], 1),
    ),
    "segmented top_k": (
        lambda xp, x: finite(xp, upsweep.top_k(x, 2, 0, offsets=OFFSETS[1:])[0]),
        lambda xp, x: xp.stack([best_two(xp, x[part.start : part.stop]) for part in segments(OFFSETS[1:])]),
    ),
    "select": (
        lambda _, x: upsweep.select(x, ~is_large(x), size=3)[0],
        lambda xp, x: first_kept(xp, x, ~is_large(x), 3),
    ),
    "unique": (
        lambda xp, x: upsweep.unique(xp.stack([x[:, 0], x[:, 0]]), size=7)[0],
        lambda xp, x: xp.concatenate([in_order(xp, x)[:, 0], x[:1, 0] * 0]),
    ),
    "unique_consecutive": (
        lambda xp, x: upsweep.unique_consecutive(xp.stack([x[:, 0], x[:, 0]], 1), size=4)[0],
        lambda _, x: x[:4, 0],
    ),
    "weighted bincount": (
        lambda _, x: upsweep.bincount(whole(x), x[:, 0], size=3),
        lambda xp, x: xp.stack([(x[:, 0] * (whole(x) == item)).sum() for item in range(3)]),
    ),
}

OF_INTEGERS = {
    "offsets": (lambda _, x: upsweep.offsets(whole(x))[1:], lambda xp, x: xp.cumsum(whole(x), 0)),
    "nonzero": (
        lambda _, x: upsweep.nonzero(~is_large(x), size=3)[0],
        lambda xp, x: first_kept(xp, places(xp, x), ~is_large(x), 3),
    ),
    "true count": (lambda _, x: upsweep.select(x, x > 1, size=1)[1], lambda _, x: (x > 1).sum()),
    "inverse": (
        lambda _, x: upsweep.unique(x[:, 1], return_inverse=True, size=2)[1],
        lambda xp, x: xp.argsort(xp.argsort(x[:, 1])),
    ),
    "argsort": (lambda _, x: upsweep.argsort(x[:, 1]), lambda xp, x: xp.argsort(x[:, 1])),
    "lexsort": (lambda _, x: upsweep.lexsort([x[:, 0], whole(x)]), lambda xp, x: xp.argsort(x[:, 0] + 2 * whole(x))),
    "group_by": (lambda _, x: upsweep.group_by(whole(x), 4)[0], lambda xp, x: xp.argsort(whole(x), stable=True)),
    "bincount": (
        lambda _, x: upsweep.bincount(whole(x), size=4),
        lambda xp, x: xp.stack([(whole(x) == item).sum() for item in range(4)]),
    ),
    "searchsorted": (
        lambda xp, x: upsweep.searchsorted(xp.cumsum(x[:, 0], 0), 3 * x),
        lambda xp, x: (xp.cumsum(x[:, 0], 0) < 3 * x[..., None]).sum(-1),
    ),
    "searchsorted in a constant": (
        lambda _, x: upsweep.searchsorted(np.array([0.3, 1]), x),
        lambda _, x: (x > 0.3) * 1 + (x > 1) * 1,
    ),
}

ALL = WITH_DERIVATIVES | OF_INTEGERS

"""Times upsweep beside PyTorch, after checking that their results agree, and prints the worst cases."""

import argparse
import csv
import os
import platform
import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import python_recurrence
import torch
from python_cases import Case, sweep
from python_timing import microseconds

import upsweep

Timing = tuple[str, float, float]


def first_of(results: Any) -> Any:
    return results[0] if isinstance(results, tuple) else results


def require_agreement(case: Case, arguments: tuple[Any, ...]) -> None:
    """PyTorch may accumulate halves in halves, so it gets floats."""
    widened = [x.float() if getattr(x, "dtype", None) in (torch.float16, torch.bfloat16) else x for x in arguments]
    got, expected = first_of(case.ours(*arguments)), first_of(case.theirs(*widened))
    if not (torch.equal(got, expected.to(got.dtype)) or torch.allclose(got, expected.to(got.dtype), 0.02, 0.02)):
        raise SystemExit(f"{case.name}: the results differ")


def run_sweep(device: str, pattern: str, wait: Callable[[], None]) -> Iterator[Timing]:
    for case in sweep(2**24 if device == "cuda" else 2**22):
        if not re.search(pattern, case.name):
            continue
        with torch.device(device):
            torch.manual_seed(0)
            arguments = case.make()
        require_agreement(case, arguments)
        ours, theirs = (microseconds(partial(call, *arguments), wait, 0.002) for call in (case.ours, case.theirs))
        yield case.name, ours, theirs


def run_tiny_calls(device: str, wait: Callable[[], None]) -> Iterator[Timing]:
    x, ids = torch.rand(4, 16, device=device), torch.arange(4, device=device)
    pairs: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
        "cumsum": (lambda x: upsweep.cumsum(x, 1), lambda x: x.cumsum(1)),
        "reduce": (upsweep.reduce, lambda x: x.sum(1)),
        "linear_recurrence": (lambda x: upsweep.linear_recurrence(x, x), lambda x: x.cumsum(1)),
        "sort": (upsweep.sort, torch.sort),
        "top_k": (lambda x: upsweep.top_k(x, 2), lambda x: x.topk(2)),
        "searchsorted": (lambda x: upsweep.searchsorted(ids, ids), lambda x: torch.searchsorted(ids, ids)),
    }
    for needs, items in (("", x), (", needing a gradient", x.clone().requires_grad_())):
        for verb, pair in pairs.items():
            ours, theirs = (microseconds(partial(call, items), wait, 0.02) for call in pair)
            yield f"{verb}, 4 x 16{needs}", ours, theirs


def print_table(timings: Iterable[Timing]) -> None:
    print("\n| Case | Upsweep, µs | Peer, µs | Times as fast |\n| --- | --- | --- | --- |")
    for name, ours, theirs in timings:
        print(f"| {name} | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.2f} |", flush=True)


def print_summary(timings: list[Timing], worst: int) -> None:
    print_table(sorted(timings, key=lambda timing: (timing[2] + 8) / timing[1])[:worst])
    print(
        f"\nOf {len(timings)} cases, the median is {statistics.median(t / o for _, o, t in timings):.2f} times as fast."
    )
    for times in (1.15, 2):
        count = sum(ours <= times * theirs + 8 for _, ours, theirs in timings)
        print(f"{count} ({count / len(timings):.1%}) take at most {times} times PyTorch's time plus 8 µs.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names of the sweep's cases")
    parser.add_argument("--part", choices=["sweep", "tiny", "recurrence"], default="sweep")
    parser.add_argument("--worst", type=int, default=25, help="how many of the sweep's cases to print")
    parser.add_argument("--csv", type=Path, help="a file for all the sweep's times")
    options = parser.parse_args()
    is_on_gpu = options.device == "gpu"
    if (is_on_gpu and not torch.cuda.is_available()) or (options.part == "recurrence" and not is_on_gpu):
        parser.error("this needs a GPU that PyTorch can use")
    device, wait = ("cuda", torch.cuda.synchronize) if is_on_gpu else ("cpu", lambda: None)
    machine = (
        torch.cuda.get_device_name() if is_on_gpu else f"{len(os.sched_getaffinity(0))} {platform.machine()} cores"
    )
    print(f"{machine}, PyTorch {torch.__version__}")

    if options.part == "tiny":
        print_table(run_tiny_calls(device, wait))
    elif options.part == "recurrence":
        print_table([*python_recurrence.beside_triton(), *python_recurrence.beside_associative_scan()])
    elif timings := list(run_sweep(device, options.filter, wait)):
        print_summary(timings, options.worst)
        if options.csv:
            with options.csv.open("w", newline="") as file:
                csv.writer(file).writerows([("case", "upsweep_us", "pytorch_us"), *timings])
    else:
        parser.error("no case matches the filter")


if __name__ == "__main__":
    main()

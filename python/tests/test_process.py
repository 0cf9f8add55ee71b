"""What the package does to the process around it."""

import re
import subprocess
import sys
import textwrap
import tracemalloc

import numpy as np
import pytest

import upsweep


def run(program, **options):
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True, timeout=120, **options)


def test_it_imports_no_framework_but_numpy():
    run("""
        import sys, upsweep
        assert upsweep.cumsum([1, 2]).tolist() == [1, 3]
        assert not {"torch", "jax", "cupy"} & set(sys.modules)
    """)


def test_a_forked_child_can_go_on(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    run("""
        import os, signal, numpy, upsweep
        x = numpy.ones(1 << 21, int)
        upsweep.cumsum(x)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(upsweep.cumsum(x)[-1] != len(x)))
        assert os.wait()[1] == 0 and upsweep.cumsum(x)[-1] == len(x)
    """)


def test_it_needs_no_openmp_that_could_clash_with_pytorchs():
    needed = subprocess.check_output(["ldd", upsweep._native.__file__], text=True)
    assert "libc.so" in needed
    assert not re.search(r"lib[gi]?omp", needed)


def test_the_bits_do_not_change_when_the_caller_flushes_denormals(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    run("""
        import numpy, torch, upsweep
        least = numpy.ones(1 << 20, "int32").view("float32")
        upsweep.cumsum(least)
        assert torch.set_flush_denormal(True)
        counts = numpy.arange(1, len(least) + 1)
        assert (upsweep.cumsum(least).view("int32") == counts).all()
        assert (upsweep.scan(least, reverse=True).view("int32") == counts[::-1]).all()
        assert (least[:1] * 2).view("int32") == 0
    """)


def test_the_gil_is_released():
    # With this interval, the other thread runs only when the GIL is given up.
    run("""
        import sys, threading, time, numpy, upsweep
        sys.setswitchinterval(1000)
        x, turns = numpy.ones(1 << 22), []
        out = x.copy()
        def take_turns():
            while True:
                turns.append(None)
                time.sleep(0.0001)
        threading.Thread(target=take_turns, daemon=True).start()
        before = len(turns)
        for _ in range(20):
            upsweep.cumsum(x, out=out)
        assert len(turns) > before
    """)


@pytest.mark.parametrize("x", [np.ones(1 << 20), np.ones(1 << 20, "int32"), np.ones((1 << 10, 1 << 10)).T])
def test_a_scan_allocates_its_output_and_no_copy(x):
    tracemalloc.start()
    try:
        out = upsweep.cumsum(x, 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert out.nbytes <= peak < 1.1 * out.nbytes

"""The interpreter may exit while a daemon thread is in a call, or a framework's thread holds a result."""

import os
import subprocess
import sys

import pytest

# The finalizer runs once other threads may no longer take the GIL, and gives this one time to try.
PROGRAM = """
import sys, threading, time, numpy, upsweep

class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.5)

x = numpy.ones(1 << 18, "int16")
started = threading.Event()
{setup}

def work():
    while True:
        {call}
        started.set()

threading.Thread(target=work, daemon=True).start()
started.wait()
sys.lingers = Lingers()
"""

# Makes a thread spend its time in the Python code that a native call runs to get memory.
SLOW_MEMORY = "numpy.empty = lambda *given, empty=numpy.empty: (given[1] == {!r} and time.sleep(0.1), empty(*given))[1]"


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("", "upsweep.cumsum(x)"),
        ("", "upsweep.sort(x)"),
        (SLOW_MEMORY.format("uint8"), "upsweep.sort(x)"),
        (SLOW_MEMORY.format("int64"), "upsweep.nonzero(x)"),
    ],
    ids=["a scan", "a sort", "borrowing scratch", "making the output"],
)
def test_the_process_exits_quietly_while_a_daemon_thread_is_in_a_call(setup, call):
    program = PROGRAM.format(setup=setup, call=call)
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")


WITH_JAX_AT_WORK = """
import jax, upsweep

x = jax.numpy.ones((300, 300), "float32")
powers = jax.jit(lambda a: (a @ a @ a @ a).sum())
powers(x).block_until_ready()
for _ in range(10):
    powers(upsweep.cumsum(x, 0))
"""


def test_the_process_exits_quietly_while_jax_still_reads_a_result():
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    assert subprocess.run([sys.executable, "-c", WITH_JAX_AT_WORK], env=environment, check=False).returncode == 0

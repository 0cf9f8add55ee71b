"""What only a real GPU has: streams, graphs and a framework's memory pool."""

import pytest
import torch

import upsweep
import upsweep.torch

N = 1 << 22


def capture(graph):
    # After other tests, a thread of JAX's polls its streams, which would spoil a capture in the default mode.
    return torch.cuda.graph(graph, capture_error_mode="thread_local")


def test_a_call_follows_the_work_on_pytorchs_current_stream(gpu):
    x = torch.zeros(N, dtype=torch.int64, device=gpu)
    stream = torch.cuda.Stream()
    for value in (1, 2):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(100_000_000)
            assert upsweep.sort(upsweep.cumsum(x.fill_(value)), descending=True)[0].item() == value * N


def test_a_call_follows_the_work_on_cupys_current_stream(gpu):
    import cupy

    x = cupy.zeros(N, "int64")
    slow = cupy.ones((4096, 4096))
    stream = cupy.cuda.Stream(non_blocking=True)
    for value in (1, 2):
        cupy.cuda.runtime.deviceSynchronize()
        with stream:
            slow @ slow
            x.fill(value)
            assert upsweep.cumsum(x)[-1].item() == value * N


def test_a_graph_replays_on_new_data_between_larger_calls(gpu):
    x = torch.rand(8, 50_000, device=gpu, requires_grad=True)
    offsets = torch.tensor([0, 5, 50_000], device=gpu)

    def step():
        states = upsweep.torch.linear_recurrence(0.5, upsweep.torch.scan(x, offsets=offsets))
        ordered = upsweep.sort(x.detach(), descending=True)
        return *torch.autograd.grad(states.sum(), x), upsweep.cdf(ordered), *upsweep.top_k(x.detach(), 50)

    graph = torch.cuda.CUDAGraph()
    with capture(graph):
        results = step()
    for _ in range(3):
        x.detach().uniform_()
        graph.replay()
        upsweep.sort(upsweep.cumsum(torch.rand(N, device=gpu)))
        assert all(torch.equal(got, expected) for got, expected in zip(results, step(), strict=True))


def test_a_result_of_unknown_size_cannot_be_captured(gpu):
    x = torch.ones(9, dtype=torch.bool, device=gpu)
    with capture(torch.cuda.CUDAGraph()):
        upsweep.cumsum(x)
        with pytest.raises(RuntimeError, match="cannot be captured"):
            upsweep.nonzero(x)


def test_a_sorts_scratch_comes_from_pytorch_and_goes_back(gpu):
    x = torch.rand(N, device=gpu)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    upsweep.sort(x)
    assert torch.cuda.max_memory_allocated() >= before + 2 * x.nbytes
    assert torch.cuda.memory_allocated() == before


def test_arrays_on_two_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="one array is on GPU 0, and another on the CPU"):
        upsweep.select(torch.ones(3, device=gpu), torch.ones(3))

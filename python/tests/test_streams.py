"""What only a real GPU has: streams, graphs and a framework's memory pool."""

import subprocess
import sys

import pytest
import torch

import upsweep
import upsweep.torch

N = 1 << 22


def capture(graph, **options):
    # After other tests, a thread of JAX's polls its streams, which would spoil a capture in the default mode.
    return torch.cuda.graph(graph, capture_error_mode="thread_local", **options)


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


def free_bytes():
    torch.cuda.synchronize()
    return torch.cuda.mem_get_info()[0]


def in_a_process_of_its_own(check):
    """Free memory means little beside the other tests' frameworks."""
    assert subprocess.run([sys.executable, __file__, check.__name__], check=False).returncode == 0


def capture_200_sorts():
    x = torch.rand(1 << 24, device="cuda")
    expected = upsweep.argsort(x)

    def capture_one():
        graph = torch.cuda.CUDAGraph()
        with capture(graph):
            order = upsweep.argsort(x)
        graph.replay()
        assert torch.equal(order, expected)
        return free_bytes()

    capture_one()  # PyTorch's own kernels take memory to load
    torch.cuda.empty_cache()
    before = free_bytes()
    most = before - min(capture_one() for _ in range(200))
    torch.cuda.empty_cache()
    left = before - free_bytes()
    print(f"at most {most >> 20} MiB were in use, and {left >> 20} MiB are left")
    assert most < 20 * x.nbytes
    assert left < 100e6


def call_first_when_the_cache_holds_everything():
    x = torch.ones(N, device="cuda")
    upsweep.sort(upsweep.cumsum(x))  # kernels take memory to load
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        held, size = [], 1 << 36
        while size >= 1 << 19:
            try:
                held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
            except torch.OutOfMemoryError:
                size //= 2
        del held
        assert upsweep.sort(upsweep.cumsum(x))[-1].item() == N


@pytest.mark.alone
@pytest.mark.parametrize("check", [capture_200_sorts, call_first_when_the_cache_holds_everything])
def test_scratch_is_the_frameworks_to_give_and_take(gpu, check):
    in_a_process_of_its_own(check)


def test_captures_in_one_pool_share_their_scratch(gpu):
    x = torch.rand(N, device=gpu)
    pool, graphs, held = torch.cuda.graph_pool_handle(), [], []
    for _ in range(5):
        graphs.append(torch.cuda.CUDAGraph())
        with capture(graphs[-1], pool=pool):
            upsweep.argsort(x)
        held.append(torch.cuda.memory_reserved())
    segments = [each for each in torch.cuda.memory_snapshot() if each["segment_pool_id"] == pool]
    assert sum(each["total_size"] for each in segments) > 4 * x.nbytes
    assert held[-1] == held[0]


def test_a_graph_of_cupys_keeps_its_scratch_from_later_arrays(gpu):
    import cupy

    x = cupy.random.random(N, "float32")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.runtime.deviceSynchronize()
        expected = upsweep.sort(x)
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeRelaxed)
        ordered = upsweep.sort(x)
        graph = stream.end_capture()
        later = [cupy.zeros(N, "float32") for _ in range(4)]
        graph.launch(stream)
        assert bool((ordered == expected).all())
        assert not any(each.any() for each in later)


def test_compiled_code_may_replay_as_a_graph(gpu):
    compiled = torch.compile(lambda x: upsweep.cumsum(x, 1), mode="reduce-overhead", fullgraph=True)
    for _ in range(4):
        x = torch.rand(3, 100_000, device=gpu)
        assert torch.equal(compiled(x), upsweep.cumsum(x, 1))


def test_wrong_offsets_in_a_replayed_graph_are_not_blamed_on_the_next_call(gpu):
    x, offsets = torch.ones(6, device=gpu), torch.tensor([0, 4, 2, 6], device=gpu)
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with capture(graph, stream=stream):
        upsweep.scan(x, offsets=offsets)
    with torch.cuda.stream(stream):
        graph.replay()
        with pytest.raises(ValueError, match="an earlier call, replayed in a graph"):
            upsweep.scan(x, offsets=[0, 6])
        assert upsweep.scan(x, offsets=[0, 6])[-1].item() == 6


def test_more_streams_than_are_remembered_all_work(gpu):
    import cupy

    x = cupy.ones(100_000, "int32")
    cupy.cuda.runtime.deviceSynchronize()
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(200)]
    for stream in 2 * streams:
        with stream:
            assert upsweep.reduce(upsweep.select(x, x), offsets=[0, 5, 100_000]).tolist() == [5, 99_995]


def test_arrays_on_two_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="one array is on GPU 0, and another on the CPU"):
        upsweep.select(torch.ones(3, device=gpu), torch.ones(3))


if __name__ == "__main__":
    globals()[sys.argv[1]]()

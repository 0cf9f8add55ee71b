"""What only a real GPU has: streams, graphs and a framework's memory pool."""

import subprocess
import sys

import pytest
import torch
import verbs

import upsweep
import upsweep.torch
from upsweep._sites.torch_site import TorchSite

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


def test_offsets_on_the_device_make_no_call_wait_and_a_later_one_reports_them(gpu):
    x, offsets = torch.ones(6, device=gpu), torch.tensor([0, 4, 2, 6], device=gpu)
    upsweep.scan(x, offsets=offsets[::3])
    torch.cuda._sleep(1_000_000_000)
    upsweep.scan(x, offsets=offsets)
    assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match=r"an earlier call: scan: offsets\[2\] is wrong"):
        upsweep.cumsum(x)
    assert upsweep.cumsum(x)[-1].item() == 6


def test_synchronize_reports_wrong_offsets_in_a_replayed_graph(gpu):
    x, offsets = torch.ones(6, device=gpu), torch.tensor([0, 4, 2, 6], device=gpu)
    graph = torch.cuda.CUDAGraph()
    with capture(graph):
        upsweep.scan(x, offsets=offsets)
    graph.replay()
    with pytest.raises(ValueError, match=r"an earlier call.*offsets\[2\] is wrong"):
        upsweep.synchronize()
    upsweep.synchronize()


@pytest.mark.parametrize("name", verbs.ALL)
def test_a_graph_holds_any_verb_and_its_gradient(gpu, name, monkeypatch):
    ours, theirs = verbs.ALL[name]
    x = torch.tensor(verbs.example(0), device=gpu, requires_grad=name in verbs.WITH_DERIVATIVES)

    def step(function):
        y = function(torch, x)
        return (y.detach(), *torch.autograd.grad(y.sin().sum(), x)) if x.requires_grad else y

    # A graph cannot capture the copy of a list.
    bring_over, brought = TorchSite._brought_over, {}
    monkeypatch.setattr(
        TorchSite,
        "_brought_over",
        lambda site, items, name: (
            brought[repr(items)]
            if repr(items) in brought
            else brought.setdefault(repr(items), bring_over(site, items, name))
        ),
    )
    step(ours)
    graph = torch.cuda.CUDAGraph()
    with capture(graph):
        results = step(ours)
    x.detach().copy_(torch.tensor(verbs.example(1)))
    graph.replay()
    torch.testing.assert_close(results, step(theirs))


def test_more_streams_than_are_remembered_all_work(gpu):
    import cupy

    x = cupy.ones(100_000, "int32")
    cupy.cuda.runtime.deviceSynchronize()
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(200)]
    for stream in 2 * streams:
        with stream:
            assert upsweep.reduce(upsweep.select(x, x), offsets=[0, 5, 100_000]).tolist() == [5, 99_995]


def test_arrays_on_two_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="one array is on the CPU, and another on GPU 0"):
        upsweep.select(torch.ones(3, device=gpu), torch.ones(3))


if __name__ == "__main__":
    globals()[sys.argv[1]]()

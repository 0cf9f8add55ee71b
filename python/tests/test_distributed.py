"""Real ranks on loopback, through Gloo. Each rank runs this file."""

import datetime
import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
import reference
import torch
import torch.distributed as dist

import upsweep
import upsweep.distributed

RANKS = 5


def test_shards_on_1_to_5_ranks_have_the_bits_of_one_array(device, tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, device, str(tmp_path / "store")]
    ranks = [subprocess.Popen([*command, str(rank)], env=environment) for rank in range(RANKS)]
    try:
        assert [rank.wait(300) for rank in ranks] == [0] * RANKS
    finally:
        for rank in ranks:
            rank.kill()


def check_shards(x, cuts, op, group, device):
    own = slice(*cuts[dist.get_rank(group) :][:2])
    shard = torch.from_numpy(x[own]).to(device)
    for exclusive in (False, True):
        if op == "logaddexp":  # whose rounding is the device's own
            expected = upsweep.scan(torch.from_numpy(x).to(device), op, exclusive=exclusive).cpu().numpy()
        else:
            expected = reference.scan(x, op, exclusive=exclusive)
        if op == "add" and x.dtype == "uint32":
            expected = expected.astype("int64")
        got = upsweep.distributed.scan(shard, op, exclusive, group)
        assert got.device == shard.device
        reference.assert_same_bits(got.cpu().numpy(), expected[own])
    total = upsweep.reduce(torch.from_numpy(x).to(device), op)
    reference.assert_same_bits(upsweep.distributed.reduce(shard, op, group).cpu().numpy(), total.cpu().numpy())


def check_group(size, group, device):
    cases = [
        *itertools.product(["float32"], [*reference.EXACT_OPS, "logaddexp"], [1000]),
        *itertools.product(["float16", "float64", "int8", "uint32", "uint64", "bool"], ["add", "minimum"], [300]),
        *itertools.product(["float16", "float64", "int8", "bool"], ["multiply"], [300]),
        *itertools.product(["float32"], ["add"], [0, 1, 64, 20_000]),
    ]
    for seed, (dtype, op, n) in enumerate(cases):
        cuts = reference.random_offsets(n, size, seed)
        if size > 1 and seed % 2:
            empty = seed // 2 % (size - 1) + 1
            cuts[empty] = cuts[empty + (1 if seed % 4 == 1 else -1)]
        check_shards(reference.operands(op, n, dtype, seed), cuts, op, group, device)


def check_that_a_shards_own_product_may_leave_the_range(device):
    for dtype, large in [(torch.float32, 2.0**100), (torch.float64, 2.0**900)]:
        factors = [1 / large, 1, large, large, 1 / large, 1 / large, 1, 1, 1, 3]
        own = slice(2 * dist.get_rank(), 2 * dist.get_rank() + 2)
        shard = torch.tensor(factors[own], dtype=dtype, device=device)
        assert upsweep.distributed.scan(shard, "multiply").tolist() == np.cumprod(factors)[own].tolist()
        assert upsweep.distributed.reduce(shard, "multiply").item() == 3 / large


def check_that_all_ranks_raise(device):
    is_odd_one = dist.get_rank() == 2
    with pytest.raises(ValueError if is_odd_one else RuntimeError, match="must be 1-D"):
        upsweep.distributed.cumsum(torch.ones((2, 2) if is_odd_one else 2, device=device))
    with pytest.raises(ValueError, match="one op and dtype"):
        upsweep.distributed.cumsum(torch.ones(2, dtype=torch.int32 if is_odd_one else None, device=device))
    ones = torch.ones(2, dtype=torch.bfloat16, device=device)
    assert upsweep.distributed.cumsum(ones).tolist() == (2 * dist.get_rank() + np.array([1, 2])).tolist()


def main(device, store, rank):
    patience = datetime.timedelta(minutes=2)
    dist.init_process_group("gloo", store=dist.FileStore(store, RANKS), rank=rank, world_size=RANKS, timeout=patience)
    for size in range(1, RANKS + 1):
        members = list(range(RANKS - size, RANKS))
        group = dist.new_group(members, patience)
        if rank in members:
            check_group(size, group, device)
    check_that_a_shards_own_product_may_leave_the_range(device)
    check_that_all_ranks_raise(device)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))

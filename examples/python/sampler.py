"""Top-k and top-p sampling of tokens. Nothing waits for the GPU, so one CUDA graph holds the whole step."""

import torch
from torch import Tensor

import upsweep


def sample(logits: Tensor, uniform: Tensor, k: int, p: float) -> Tensor:
    """One token for each row, from the fewest of its best `k` that hold `p` of their probability."""
    best, tokens = upsweep.top_k(logits, k)
    sums = upsweep.cdf(best.float().softmax(-1))
    last = upsweep.searchsorted(sums, p * sums[:, -1:])
    chosen = upsweep.searchsorted(sums, uniform * sums.gather(1, last))
    return torch.gather(tokens, 1, chosen)[:, 0]


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    logits = torch.zeros(4096, 1000, dtype=torch.bfloat16, device=device)

    def step() -> Tensor:
        return sample(logits, torch.rand(len(logits), 1, device=device), k=50, p=0.8)

    if device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            tokens = step()

    for favourite in (7, 500):
        logits.fill_(-30)[:, favourite : favourite + 3] = torch.tensor([0.6, 0.3, 0.1]).log()
        if device == "cuda":
            graph.replay()
        else:
            tokens = step()
        drawn, counts = upsweep.unique(tokens, return_counts=True)
        shares = [f"{token}: {count / len(tokens):.2f}" for token, count in zip(drawn, counts, strict=True)]
        print("Drawn", ", ".join(shares))


if __name__ == "__main__":
    torch.manual_seed(0)
    main()

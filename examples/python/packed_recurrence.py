"""Trains a gated recurrent layer on sequences of different lengths, packed end to end with no padding."""

import torch
from torch import Tensor, nn

import upsweep


class GatedRecurrence(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gates_and_values = nn.Linear(inputs, 2 * width)
        self.initial = nn.Parameter(torch.zeros(width))
        self.read_out = nn.Linear(width, 1)

    def forward(self, tokens: Tensor, offsets: Tensor) -> Tensor:
        gates, values = self.gates_and_values(tokens).chunk(2, -1)
        kept = gates.sigmoid()
        states = upsweep.linear_recurrence(kept, (1 - kept) * values, dim=0, offsets=offsets, initial=self.initial)
        answers: Tensor = self.read_out(states)[:, 0]
        return answers


def batch(device: str) -> tuple[Tensor, Tensor, Tensor]:
    """A token is a number and a mark. The answer is the last marked number of its own sequence, or else 1."""
    offsets = upsweep.offsets(torch.randint(1, 40, (64,), device=device))
    numbers = torch.randn(int(offsets[-1]), device=device)
    marks = torch.rand_like(numbers) < 0.2
    places = torch.arange(len(numbers), device=device)
    last_marked = upsweep.scan(places.where(marks, -1), "maximum", offsets=offsets)
    return torch.stack([numbers, 2.0 * marks - 1], 1), offsets, numbers[last_marked].where(last_marked >= 0, 1)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layer = GatedRecurrence(2, 16).to(device)
    optimizer = torch.optim.Adam(layer.parameters(), 0.05)
    for step in range(201):
        tokens, offsets, answers = batch(device)
        loss = (layer(tokens, offsets) - answers).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 50 == 0:
            print(f"Step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    main()

#!/usr/bin/env python3
"""Simulates events, trains the ROI network on them, and writes it as ONNX. models/README.md has the reasons."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, pad

from events import Conditions, make_events
from network import RoiNetwork, export, load

ROOT = Path(__file__).resolve().parents[1]
PLANE_ROWS = [(0, 800), (800, 1600), (1600, 2560)]
CROP = (96, 512)  # rows, slices
CUT = 0.68  # above it, faint points lose charge; below it, showers lose purity


def crops(events: Tensor, count: int) -> Tensor:
    """Pieces of one plane each, half of them mirrored across the wires, as [crop][layer][row][slice]."""

    def below(limit: int | Tensor) -> Tensor:
        return (torch.randint(2**30, (count,), device=events.device) % limit)[:, None, None]

    first, end = torch.tensor(PLANE_ROWS, device=events.device)[torch.arange(count) % len(PLANE_ROWS)].T
    down = torch.arange(CROP[0], device=events.device)[:, None]
    rows = first[:, None, None] + below(end - first - CROP[0] + 1) + torch.where(below(2) == 1, down, down.flip(0))
    slices = below(events.shape[2] - CROP[1] + 1) + torch.arange(CROP[1], device=events.device)
    return events[below(len(events)), rows, slices].permute(0, 3, 1, 2)


def count_near(marks: Tensor, reach: int) -> Tensor:
    """How many of the slices within `reach` of each one are marked."""
    totals = pad(marks.int(), (reach + 1, reach)).cumsum(-1, dtype=torch.int32)
    return totals[..., 2 * reach + 1 :] - totals[..., : -2 * reach - 1]


def labels_and_weights(truth: Tensor) -> tuple[Tensor, Tensor]:
    """A faint pulse is labelled further out than a bright one, since more of its charge is in its tails."""
    level = (0.035 * max_pool2d(truth, (5, 7), stride=1, padding=(2, 3))).clamp(20, 105)
    lit = (truth > level).float()
    # A long pulse is labelled a little further out, and counts for more: a gap in its ROI ruins its baseline.
    long = (count_near(count_near(1 - lit, 16) == 0, 18) > 0).float()
    # To miss a pixel costs its charge; to take an empty one costs about its noise.
    return torch.maximum(lit, long), (truth / 100).clamp(1, 10) + 2 * long


def loss_of(network: RoiNetwork, batch: Tensor) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, enabled=batch.is_cuda):
        logits = network.logits(batch[:, :-1].float().contiguous(memory_format=torch.channels_last))
    labels, weights = labels_and_weights(batch[:, -1:].float())
    return binary_cross_entropy_with_logits(logits.float(), labels, weights)


def train(network: RoiNetwork, events: Tensor, steps: int, batch_size: int, rate: float) -> None:
    held_out = max(len(events) // 20, 1)
    check = crops(events[:held_out], 4 * batch_size)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, max_lr=rate, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    start = time.monotonic()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        torch.autograd.backward(loss_of(network, crops(events[held_out:], batch_size)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)  # a shower's core is 1000 times the noise
        optimiser.step()
        schedule.step()
        if step % max(steps // 10, 1) == 0:
            with torch.no_grad():
                loss = loss_of(network, check).item()
            print(f"step {step}: held-out loss {loss:.5f} after {time.monotonic() - start:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "models/roi.onnx", help="the network")
    parser.add_argument("--seed", type=int, default=1, help="for the events, the first weights and the batches")
    parser.add_argument("--events", type=int, default=420, help="of which one in twenty is held out")
    parser.add_argument("--steps", type=int, default=24000, help="of the optimiser")
    parser.add_argument("--batch", type=int, default=60, help="crops in each step")
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at its highest")
    parser.add_argument("--start-from", type=Path, help="an earlier result, to go on training")
    parser.add_argument("--detectors", nargs="+", default=["pdhd", "pdhd", "builtin"], help="taken in turn")
    parser.add_argument("--keep", type=Path, help="a folder in which events outlast the run, 31 MB each")
    parser.add_argument("--program", default=shutil.which("wirespeed") or ROOT / "build/bin/wirespeed", help="to run")
    given = parser.parse_args()
    if given.events < 2:
        parser.error("--events must be 2 or more")

    torch.manual_seed(given.seed)
    torch.backends.cudnn.deterministic = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = RoiNetwork()
    if given.start_from:
        load(network, given.start_from)
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        feeder = Path(scratch) / "untrained.onnx"
        export(network, feeder, cut=0.999)
        conditions = [Conditions.draw(given.seed, event, given.detectors) for event in range(given.events)]
        paths = make_events(Path(given.program).resolve(), feeder, conditions, folder)
        events = torch.stack([torch.from_numpy(np.load(path)).to(device) for path in paths])
    train(network.to(device), events, given.steps, given.batch, given.rate)
    export(network, given.output, CUT)


if __name__ == "__main__":
    main()

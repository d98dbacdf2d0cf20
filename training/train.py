#!/usr/bin/env python3
"""Simulates events, trains the ROI network on them, and writes it as ONNX. models/README.md has the reasons."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from conditions import TICKS, Conditions
from events import ANCHOR_SLICES, make_events
from loss import CHAINS_CUT, CUT, charge_from, charge_loss, rebaselined, roi_loss
from network import INPUTS, Refinement, RoiNetwork, export

ROOT = Path(__file__).resolve().parents[1]
PLANE_ROWS = [(0, 800), (800, 1600), (1600, 2560)]
CROP = (96, 512)  # rows, slices


def crops(events: Tensor, count: int) -> Tensor:
    """Pieces of one plane each, half of them mirrored across the wires, as [crop][layer][row][slice]."""

    def below(limit: int) -> int:
        return int(torch.randint(limit, ()))

    pieces = []
    for index in range(count):
        first, end = PLANE_ROWS[index % len(PLANE_ROWS)]
        row = first + below(end - first - CROP[0] + 1)
        # A quarter of them reach an end of the frame.
        start = min(max(below(events.shape[3] - CROP[1] + 170) - 85, 0), events.shape[3] - CROP[1])
        pieces.append(events[below(len(events)), :, row : row + CROP[0], start : start + CROP[1]])
    batch = torch.stack(pieces)
    batch[: count // 2] = batch[: count // 2].flip(2)
    return batch


def run(network: Callable[[Tensor], Tensor], image: Tensor) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, enabled=image.is_cuda):
        return network(image.float().contiguous(memory_format=torch.channels_last))[:, 0].float()


def fit(
    network: nn.Module, loss_of: Callable[[Tensor], Tensor], events: Tensor, steps: int, batch: int, rate: float
) -> None:
    held_out = max(len(events) // 25, 1)
    check = [crops(events[:held_out], batch) for _ in range(4)]
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, max_lr=rate, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    start = time.monotonic()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        torch.autograd.backward(loss_of(crops(events[held_out:], batch)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)
        optimiser.step()
        schedule.step()
        if step % max(steps // 5, 1) == 0:
            with torch.no_grad():
                loss = torch.stack([loss_of(each) for each in check]).mean().item()
            print(f"step {step}: held-out loss {loss:.5f} after {time.monotonic() - start:.0f} s", flush=True)


def train(network: RoiNetwork, events: Tensor, given: argparse.Namespace) -> None:
    """First the ROIs, and then the refinement of the charge within them."""
    refinement = Refinement().to(events.device)

    def logits(batch: Tensor) -> Tensor:
        return run(network.logits, batch[:, : len(INPUTS)])

    def refinement_loss(batch: Tensor) -> Tensor:
        with torch.no_grad():
            rois = logits(batch).sigmoid() > CUT
            ticks, image = rebaselined(batch, rois)
        return charge_loss(charge_from(ticks, rois, run(refinement, image)), batch)

    fit(network, lambda batch: roi_loss(logits(batch), batch), events, given.steps, given.batch, given.rate)
    export(network, None, given.output, CHAINS_CUT)
    fit(refinement, refinement_loss, events, given.steps // 6, given.batch, given.rate)
    export(network, refinement, given.output, CHAINS_CUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "models/roi.onnx", help="the network")
    parser.add_argument("--seed", type=int, default=1, help="for the events, the first weights and the batches")
    parser.add_argument("--events", type=int, default=350, help="73 MB each; one in 25 is held out")
    parser.add_argument("--steps", type=int, default=18000, help="for the ROIs; a sixth as many refine")
    parser.add_argument("--batch", type=int, default=48, help="crops in each step")
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at its highest")
    parser.add_argument("--program", default=shutil.which("wirespeed") or ROOT / "build/bin/wirespeed", help="to run")
    given = parser.parse_args()
    if given.events < 2:
        parser.error("--events must be 2 or more")

    torch.manual_seed(given.seed)
    torch.backends.cudnn.benchmark = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = RoiNetwork()
    events = torch.empty(
        (given.events, ANCHOR_SLICES + 1, PLANE_ROWS[-1][1], TICKS // 4), dtype=torch.half, device=device
    )
    with tempfile.TemporaryDirectory() as scratch:
        feeder = Path(scratch) / "untrained.onnx"
        export(network, None, feeder, cut=0.999)
        conditions = [Conditions.draw(given.seed, event) for event in range(given.events)]
        for index, event in enumerate(make_events(Path(given.program).resolve(), feeder, conditions)):
            events[index] = torch.from_numpy(event)
    print(f"{given.events} events are simulated", flush=True)
    train(network.to(device), events, given)


if __name__ == "__main__":
    main()

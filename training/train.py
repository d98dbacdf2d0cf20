#!/usr/bin/env python3
"""Simulates events, trains the ROI network on them, and writes it as ONNX. models/README.md has the reasons."""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from conditions import DETECTORS, TICKS, Conditions
from events import Plane, make_events
from loss import roi_loss
from network import CUT, INPUTS, Refinement, RoiNetwork, export, load
from refinement import ChargeLoss, RoiPixels

ROOT = Path(__file__).resolve().parents[1]
CROP_ROWS, CROP_SLICES = 96, 512
HELD_OUT_BATCHES = 4


def crops(planes: list[Plane], slices: int) -> Tensor:
    """A piece of each plane, every other one mirrored across the wires, as [crop][layer][row][slice]."""
    pieces = []
    for index, plane in enumerate(planes):
        _, rows, length = plane.pixels.shape
        row = random.randint(0, rows - CROP_ROWS)
        start = min(max(random.randint(-85, length - slices + 85), 0), length - slices)  # a quarter reach an end
        piece = plane.pixels[:, row : row + CROP_ROWS, start : start + slices]
        pieces.append(piece.flip(1) if index % 2 else piece)
    return torch.stack(pieces)


def logits(network: RoiNetwork, batch: Tensor) -> Tensor:
    image = batch[:, : len(INPUTS)].to(torch.float, memory_format=torch.channels_last)
    with torch.autocast("cuda", torch.bfloat16, enabled=image.is_cuda):
        return network.logits(image)[:, 0].float()


def fit(
    network: nn.Module, next_loss: Callable[[], Tensor], held_out_loss: Callable[[], Tensor], steps: int, rate: float
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, max_lr=rate, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    start = time.monotonic()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        torch.autograd.backward(next_loss())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)
        optimiser.step()
        schedule.step()
        if step % max(steps // 10, 1) == 0:
            with torch.no_grad():
                loss = held_out_loss().item()
            print(f"step {step}: held-out loss {loss:.5f} after {time.monotonic() - start:.0f} s", flush=True)


def train_rois(network: RoiNetwork, planes: list[Plane], held_out: list[Plane], given: argparse.Namespace) -> None:
    def loss_of(batch: Tensor) -> Tensor:
        return roi_loss(logits(network, batch), batch)

    def draw(source: list[Plane]) -> Tensor:
        return crops(random.choices(source, k=given.batch), CROP_SLICES)

    check = [draw(held_out) for _ in range(HELD_OUT_BATCHES)]
    fit(
        network,
        lambda: loss_of(draw(planes)),
        lambda: torch.stack([loss_of(each) for each in check]).mean(),
        given.steps,
        given.rate,
    )


def train_refinement(
    network: RoiNetwork, refinement: Refinement, planes: list[Plane], held_out: list[Plane], given: argparse.Namespace
) -> None:
    """Within the ROIs that the chain will find. The crops are as long as the frames, so that no ROI is cut."""

    def draw(source: list[Plane]) -> RoiPixels:
        chosen = random.choices(source, k=16)
        batch = crops(chosen, TICKS // 4)
        with torch.no_grad():
            return RoiPixels.of(batch, chosen, logits(network, batch).sigmoid() > CUT)

    samples = [draw(planes) for _ in range(len(planes) // 2 + 1)]  # about every row once
    check = [draw(held_out) for _ in range(HELD_OUT_BATCHES)]
    refinement.to(planes[0].pixels.device)
    loss = ChargeLoss(refinement, samples, given.faint_weights)
    fit(
        refinement,
        lambda: loss(random.choice(samples)),
        lambda: torch.stack([loss(each) for each in check]).mean(),
        given.refining_steps,
        given.rate,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--model", choices=DETECTORS, default="roi", help="which says what detectors to simulate")
    parser.add_argument("-o", "--output", type=Path, help="the network, if not that shipped model's file")
    parser.add_argument("--start-from", type=Path, help="a network that this wrote, in place of random weights")
    parser.add_argument("--seed", type=int, default=1, help="for the events, the first weights and the batches")
    parser.add_argument("--events", type=int, default=504, help="50 MB each; one in 25 is held out")
    parser.add_argument("--steps", type=int, default=18000, help="for the ROIs; with 0 they stay as they are")
    parser.add_argument("--batch", type=int, default=48, help="crops in each of those")
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at its highest")
    parser.add_argument("--refining-steps", type=int, default=6000, help="for the refinement")
    parser.add_argument(
        "--faint-weights", type=float, nargs=2, default=[0.4, 3], help="for purity: induction, collection"
    )
    parser.add_argument("--program", default=shutil.which("wirespeed") or ROOT / "build/bin/wirespeed", help="to run")
    given = parser.parse_args()
    if given.events < 2:
        parser.error("--events must be 2 or more")

    random.seed(given.seed)
    torch.manual_seed(given.seed)
    torch.backends.cudnn.benchmark = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, refinement = load(given.start_from) if given.start_from else (RoiNetwork(), Refinement())
    output = given.output or ROOT / f"models/{given.model}.onnx"
    planes: list[Plane] = []
    held_out: list[Plane] = []
    with tempfile.TemporaryDirectory() as scratch:
        feeder = Path(scratch) / "untrained.onnx"
        export(network, None, feeder, cut=0.999)
        conditions = [Conditions.draw(given.model, given.seed, event) for event in range(given.events)]
        for index, event in enumerate(make_events(Path(given.program).resolve(), feeder, conditions)):
            (planes if index % 25 else held_out).extend(replace(each, pixels=each.pixels.to(device)) for each in event)
    print(f"{given.events} events are simulated", flush=True)

    network.to(device)
    if given.steps > 0:
        train_rois(network, planes, held_out, given)
        export(network, None, output)  # in case the rest fails
    train_refinement(network, refinement, planes, held_out, given)
    export(network, refinement, output)


if __name__ == "__main__":
    main()

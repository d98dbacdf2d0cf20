#!/usr/bin/env python3
"""Simulates events, trains the ROI network on them, and writes it as ONNX. models/README.md has the reasons."""

import argparse
import itertools
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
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
STEPS_PER_EVENT = 50


def crops(planes: list[Plane], slices: int, chance: random.Random) -> Tensor:
    """A piece of each plane, every other one mirrored across the wires, as [crop][layer][row][slice]."""
    pieces = []
    for index, plane in enumerate(planes):
        _, rows, length = plane.pixels.shape
        row = chance.randint(0, rows - CROP_ROWS)
        start = min(max(chance.randint(-85, length - slices + 85), 0), length - slices)  # a quarter reach an end
        piece = plane.pixels[:, row : row + CROP_ROWS, start : start + slices]
        pieces.append(piece.flip(1) if index % 2 else piece)
    return torch.stack(pieces)


def logits(network: RoiNetwork, batch: Tensor) -> Tensor:
    image = batch[:, : len(INPUTS)].to(torch.float, memory_format=torch.channels_last)
    with torch.autocast("cuda", torch.bfloat16, enabled=image.is_cuda, cache_enabled=False):
        return network.logits(image)[:, 0].float()


class RoiLoss(nn.Module):
    def __init__(self, network: RoiNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Tensor) -> Tensor:
        return roi_loss(logits(self.network, batch), batch)


def fit(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    held_out_loss: Callable[[], Tensor],
    steps: int,
    rate: float,
    averages: bool = False,
) -> None:
    """If it `averages`, the weights end as their mean over the last 40 % of the steps, and the rate stays higher."""
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, max_lr=rate, total_steps=steps * 4 // 3 if averages else steps, pct_start=0.05, cycle_momentum=False
    )
    mean = torch.optim.swa_utils.AveragedModel(network)
    start = time.monotonic()
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        torch.autograd.backward(next_loss())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)
        optimiser.step()
        schedule.step()
        if averages and step > 0.6 * steps and (steps - step) % 4 == 0:
            mean.update_parameters(network)
        if step % max(steps // 10, 1) == 0:
            with torch.no_grad():
                loss = held_out_loss().item()
            print(f"step {step}: held-out loss {loss:.5f} after {time.monotonic() - start:.0f} s", flush=True)
    if averages:
        network.load_state_dict(mean.module.state_dict())


def train_rois(
    network: RoiNetwork,
    planes: list[Plane],
    arriving: Iterator[list[Plane]],
    held_out: list[Plane],
    given: argparse.Namespace,
) -> None:
    """The `arriving` events join the `planes` one by one, so that the training does not wait for the simulation."""
    chance, steps = random.Random(given.seed), itertools.count()

    def draw(source: list[Plane]) -> Tensor:
        return crops(chance.choices(source, k=given.batch), CROP_SLICES, chance)

    check = [draw(held_out) for _ in range(HELD_OUT_BATCHES)]
    loss_of = RoiLoss(network)
    if check[0].is_cuda:  # a CUDA graph, since the kernels are shorter than their launches
        torch.cuda.make_graphed_callables(loss_of, (draw(planes),))

    def next_loss() -> Tensor:
        if next(steps) % STEPS_PER_EVENT == 0:
            planes.extend(next(arriving, []))
        loss: Tensor = loss_of(draw(planes))
        return loss

    fit(
        network,
        next_loss,
        lambda: torch.stack([loss_of(each).clone() for each in check]).mean(),
        given.steps,
        given.rate,
    )


def train_refinement(
    network: RoiNetwork,
    refinement: Refinement,
    planes: list[Plane],
    held_out: list[Plane],
    copies: list[tuple[Plane, ...]],
    given: argparse.Namespace,
) -> None:
    """Within the ROIs that the chain will find. The crops are as long as the frames, so that no ROI is cut."""
    chance = random.Random(given.seed)

    def draw(source: list[Plane]) -> RoiPixels:
        chosen = chance.choices(source, k=16)
        parts = [crops(chosen, TICKS // 4, chance)]
        places = chance.random()  # the same in each copy
        for copy in zip(*chance.choices(copies, k=5), strict=True):
            chosen += copy
            parts.append(crops(list(copy), TICKS // 4, random.Random(places)))
        batch = torch.cat(parts)
        with torch.no_grad():
            return RoiPixels.of(batch, chosen, logits(network, batch).sigmoid() > CUT)

    samples = [draw(planes) for _ in range(len(planes) // 2 + 1)]  # about every row once
    check = [draw(held_out) for _ in range(HELD_OUT_BATCHES)]
    refinement.to(planes[0].pixels.device)
    loss = ChargeLoss(refinement, samples, given.faint_weights)
    order = (each for _ in itertools.count() for each in chance.sample(samples, len(samples)))
    fit(
        refinement,
        lambda: loss(next(order)),
        lambda: torch.stack([loss(each) for each in check]).mean(),
        given.refining_steps,
        given.rate,
        averages=True,  # the multipliers swing round their aim, and only the mean meets it
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--model", choices=DETECTORS, default="roi", help="which says what detectors to simulate")
    parser.add_argument("-o", "--output", type=Path, help="the network, if not that shipped model's file")
    parser.add_argument("--start-from", type=Path, help="a network that this wrote, in place of random weights")
    parser.add_argument("--seed", type=int, default=1, help="for the events, the first weights and the batches")
    parser.add_argument("--events", type=int, default=384, help="50 MB each; one in 25 is held out")
    parser.add_argument("--calibrations", type=int, default=24, help="further events, at three diffusions each")
    parser.add_argument("--steps", type=int, default=27000, help="for the ROIs; with 0 they stay as they are")
    parser.add_argument("--batch", type=int, default=64, help="crops in each of those")
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at its highest")
    parser.add_argument("--refining-steps", type=int, default=6000, help="for the refinement")
    parser.add_argument(
        "--faint-weights", type=float, nargs=2, default=[0.8, 2], help="for purity: induction, collection"
    )
    parser.add_argument("--program", default=shutil.which("wirespeed") or ROOT / "build/bin/wirespeed", help="to run")
    given = parser.parse_args()
    if given.events < 2 or given.calibrations < 1:
        parser.error("--events must be 2 or more, and --calibrations 1 or more")

    torch.manual_seed(given.seed)
    torch.backends.cudnn.benchmark = True
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, refinement = load(given.start_from) if given.start_from else (RoiNetwork(), Refinement())
    output = given.output or ROOT / f"models/{given.model}.onnx"
    conditions = [Conditions.draw(given.model, given.seed, event) for event in range(given.events)]
    conditions += [
        each for event in range(given.calibrations) for each in Conditions.draw_copies(given.model, given.seed, event)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        feeder = Path(scratch) / "untrained.onnx"
        export(network, None, feeder, cut=0.999)
        made = make_events(Path(given.program).resolve(), feeder, conditions)
        events = ([replace(each, pixels=each.pixels.to(device)) for each in event] for event in made)
        ordinary = itertools.islice(events, given.events)
        held_out = list(itertools.chain(*itertools.islice(ordinary, given.events // 25 + 1)))
        planes = list(itertools.chain(*itertools.islice(ordinary, given.events // 16 + 1)))
        network.to(device)
        if given.steps > 0:
            train_rois(network, planes, ordinary, held_out, given)
            export(network, None, output)  # in case the rest fails
        planes.extend(itertools.chain(*ordinary))
        calibrations = list(events)
    copies = [itertools.chain(*calibrations[copy::3]) for copy in range(3)]
    train_refinement(network, refinement, planes, held_out, list(zip(*copies, strict=True)), given)
    export(network, refinement, output)


if __name__ == "__main__":
    main()

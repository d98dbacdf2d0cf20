"""What the refinement is trained to do. Charge is in units of the plane's noise."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad, relu

from conditions import DIFFUSIONS
from events import GAUSS, TRUTH, Plane
from loss import MASKED, greatest_near, sum_near
from network import MOST_CORRECTION, PATCH, Refinement

BLOCK = (12, 32)  # rows and slices whose charge is summed

FAINT = 1.6  # truth below which a pixel hardly counts as lit

# Left to itself, the network takes a wide pulse for a narrow one with noise, and so finds less charge from far away.
# So each *class* of pulses is held to no bias: by the kind of plane, the diffusion, and the length of the pulse.
# Weak pulses are a class apart, whatever their length, or the strong ones would make up for them.
PLANE_KINDS = ["induction", "strips", "collection"]
LENGTHS = [4.0, 10.0]  # slices, between short, middling and long pulses
WEAK = (6, 14)  # peaks; 10,000 electrons in a point give about 10
CLASSES = (len(PLANE_KINDS), len(DIFFUSIONS), len(LENGTHS) + 2)
NO_CLASS = CLASSES[0] * CLASSES[1] * CLASSES[2]

# How hard short, middling, long and weak pulses may be pushed. What some long ones lose must not inflate the others.
MOST_MULTIPLIERS = [0.3, 0.3, 0.1, 3.0]


def straight_baselines(samples: Tensor, rois: Tensor, usable: Tensor, reach: Tensor) -> tuple[Tensor, Tensor]:
    """The level and the slope that the step "apply" gives each pixel of an ROI."""
    slices = samples.shape[-1]
    index = torch.arange(slices, device=samples.device)
    first = torch.where(rois, 0, index + 1).cummax(-1).values
    end = torch.where(rois, slices, index).flip(-1).cummin(-1).values.flip(-1)
    totals = [pad(each * usable, (1, 0)).cumsum(-1) for each in (samples, index.float(), torch.ones_like(samples))]

    def anchor(start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        level, place, count = (each.gather(-1, stop) - each.gather(-1, start) for each in totals)
        return level / count.clamp(min=1), place / count.clamp(min=1), count > 0

    before, before_place, has_before = anchor((first - reach).clamp(min=0), first)
    after, after_place, has_after = anchor(end, (end + reach).clamp(max=slices))
    slope = (after - before) / (after_place - before_place).clamp(min=1) * (has_before & has_after)
    return torch.where(has_before, before + slope * (index - before_place), after), slope


def rebaselined(batch: Tensor, rois: Tensor, anchor_slices: Tensor) -> tuple[Tensor, Tensor]:
    """The four ticks of "gauss" less their ROI's baseline, and the image that the step "refine" makes.

    Both are [crop][row][slice][value].
    """
    ticks, live = batch[:, GAUSS].float(), batch[:, MASKED] == 0
    gauss, usable = ticks.mean(1), ~rois & live
    level, slope = straight_baselines(gauss, rois, usable, anchor_slices)
    sums, counts = (avg_pool1d(each, 24, 8, 8).repeat_interleave(8, -1) for each in (gauss * usable, usable.float()))
    charge = 0.3 * (gauss - torch.where(rois, level, sums / counts.clamp(min=1e-6))) * live
    image = torch.stack([charge * (1 + charge.abs() / 4).rsqrt(), torch.where(live, rois.float(), -1)], -1)
    within = torch.linspace(-3 / 8, 3 / 8, 4, device=batch.device)
    return ticks.movedim(1, -1) - level[..., None] - slope[..., None] * within, image


def first_class(plane: Plane) -> int:
    """That of its short pulses. A plane whose charge is lost for reasons that no network can see has none."""
    conditions = plane.conditions
    if plane.kind not in PLANE_KINDS or conditions.unknown_rc_ms or conditions.options["noise-scale"] > 2:
        return NO_CLASS
    return (PLANE_KINDS.index(plane.kind) * CLASSES[1] + DIFFUSIONS.index(conditions.diffusion)) * CLASSES[2]


def classes_of(truth: Tensor, rois: Tensor, planes: list[Plane]) -> Tensor:
    """A pulse that has no ROI is in no class, or the others would be made to make up for it."""
    peak = greatest_near(truth, 0, 16)
    lengths = torch.bucketize(sum_near(truth, 16) / peak.clamp(min=1e-3), torch.tensor(LENGTHS, device=truth.device))
    highest = greatest_near(truth, 2, 4)
    lengths[(highest > WEAK[0]) & (highest < WEAK[1])] = len(LENGTHS) + 1
    firsts = torch.tensor([first_class(plane) for plane in planes], device=truth.device)[:, None, None]
    counts = (greatest_near(truth, 1, 3) > 0.1) & (greatest_near(rois.float(), 1, 2) > 0)
    return torch.where(counts, (firsts + lengths).clamp(max=NO_CLASS), NO_CLASS)


def sums_by(groups: Tensor, values: Tensor, count: int) -> Tensor:
    return torch.zeros(count, device=values.device).index_add(0, groups.flatten(), values.flatten())


@dataclass
class RoiPixels:
    """The pixels of some crops that are in ROIs, in their order. They are few, so only they are worked on."""

    image: Tensor  # with a border of half a patch
    places: tuple[Tensor, ...]  # crop, row and slice
    ticks: Tensor
    truth: Tensor
    has_next: Tensor  # whether the next one is in the same ROI
    blocks: Tensor
    classes: Tensor
    block_truth: Tensor  # these two include what lies outside the ROIs
    class_truth: Tensor

    @staticmethod
    def of(batch: Tensor, planes: list[Plane], rois: Tensor) -> "RoiPixels":
        anchor_slices = torch.tensor([plane.anchor_slices for plane in planes], device=batch.device)
        ticks, image = rebaselined(batch, rois, anchor_slices[:, None, None])
        live = batch[:, MASKED] == 0
        truth, rois = batch[:, TRUTH].float() * live, rois & live
        shape = len(batch), truth.shape[1] // BLOCK[0], truth.shape[2] // BLOCK[1]
        numbers = torch.arange(shape[0] * shape[1] * shape[2], device=batch.device)
        blocks = numbers.view(shape).repeat_interleave(BLOCK[0], 1).repeat_interleave(BLOCK[1], 2)
        classes = classes_of(truth, rois, planes)
        return RoiPixels(
            image=pad(image, (0, 0, *2 * [PATCH[1] // 2], *2 * [PATCH[0] // 2])).half(),
            places=tuple(each.int() for each in rois.nonzero(as_tuple=True)),
            ticks=ticks[rois],
            truth=truth[rois],
            has_next=pad(rois[..., 1:], (0, 1))[rois],
            blocks=blocks[rois],
            classes=classes[rois],
            block_truth=sums_by(blocks, truth, len(numbers)),
            class_truth=sums_by(classes, truth, NO_CLASS + 1),
        )

    def charge(self, refinement: Refinement) -> Tensor:
        """The mean over each slice of what the step "apply" gives."""
        patches = self.image.unfold(1, PATCH[0], 1).unfold(2, PATCH[1], 1).movedim(3, -1)[self.places]
        result = refinement(patches.flatten(1).float())
        correction = MOST_CORRECTION * result * (MOST_CORRECTION**2 + result**2).rsqrt()
        later = (correction.roll(-1) - correction) * self.has_next / 8
        earlier = -later.roll(1)
        return relu(self.ticks - correction[:, None] - torch.stack([3 * earlier, earlier, later, 3 * later], 1)).mean(1)


class ChargeLoss:
    """For each pixel's charge, and for sums of it. A Lagrange multiplier for each class pushes its bias towards zero.

    An excess on a faint pixel costs more, or what the ROIs lose would be made up for at their edges. `faint_weights`
    says how much: in general, and on collection planes, where that does not raise the error.
    """

    def __init__(self, refinement: Refinement, samples: list[RoiPixels], faint_weights: list[float]) -> None:
        self.refinement = refinement
        self.usual_truth = torch.stack([each.class_truth for each in samples]).mean(0).clamp(min=1)
        self.usual_pixels = sum(len(each.truth) for each in samples) / len(samples)
        self.multipliers = torch.zeros_like(self.usual_truth)
        self.most = pad(self.usual_truth.new_tensor(MOST_MULTIPLIERS).repeat(CLASSES[0] * CLASSES[1]), (0, 1))
        self.faint_weights = torch.full_like(self.usual_truth, faint_weights[0])  # by class
        self.faint_weights[:NO_CLASS].view(CLASSES)[PLANE_KINDS.index("collection")] = faint_weights[1]

    def __call__(self, pixels: RoiPixels) -> Tensor:
        charge = pixels.charge(self.refinement)
        block_errors = sums_by(pixels.blocks, charge, len(pixels.block_truth)) - pixels.block_truth
        loss = (charge - pixels.truth).abs().sum() + block_errors.abs().sum()
        loss = loss + (self.faint_weights[pixels.classes] * relu(charge - pixels.truth))[pixels.truth < FAINT].sum()
        if torch.is_grad_enabled():
            class_errors = sums_by(pixels.classes, charge, NO_CLASS + 1) - pixels.class_truth
            loss = loss + self.multipliers @ class_errors
            pushed = self.multipliers + 0.3 * class_errors.detach() / self.usual_truth
            self.multipliers = pushed.clamp(-self.most, self.most)
        return loss / self.usual_pixels

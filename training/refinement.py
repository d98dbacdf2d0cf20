"""What the refinement is trained to do. Charge is in units of the plane's noise."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad, relu

from conditions import COPY_DIFFUSIONS
from events import GAUSS, TRUTH, Plane
from loss import MASKED, greatest_near
from network import MOST_CORRECTION, PATCH_ROWS, PATCH_SLICES, Refinement

BLOCK = (12, 32)  # rows and slices whose charge is summed

FAINT = 1.6  # truth below which a pixel hardly counts as lit

# Left to itself, the network shrinks whatever is faint. It also takes a wide pulse for a narrow one on a raised
# baseline, and so finds less charge from far away. So pixels are put in classes, by their event's role, their kind of
# plane and the shape of their pulse. In ordinary events, each class is held to no bias. In the copies of a calibration
# event, it is held to the same bias at each diffusion; two copies would let the widest pulses make up for the rest.
# Their six shapes are the three lengths of straight tracks, and those of cosmic rays.
# Long pulses are in no class: what some of them lose must not inflate the others.
PLANE_KINDS = ["induction", "strips", "collection"]
ROLES = {diffusion: role for role, diffusion in enumerate(COPY_DIFFUSIONS, 1)}  # ordinary events have 0
WEAK = (4.5, 10.0)  # the peaks of a point of 10,000 electrons
BRIGHT = 100.0
LENGTHS = [5.5, 8.5, 16.5]  # slices, of the longest pulse of each of the first three shapes
IS_BRIGHT, IS_WEAK, IS_FLANK = 3, 4, 5  # the other shapes. A flank is beside a wire that has far more charge
CLASSES = (1 + len(ROLES), len(PLANE_KINDS), IS_FLANK + 1)
NO_CLASS = CLASSES[0] * CLASSES[1] * CLASSES[2]

# How hard each shape may be pushed, against a loss of 1 for a pixel's error: for its bias, and for each change in that.
MOST_MULTIPLIERS = [[0.3, 0.3, 0.3, 0.3, 4.0, 3.0], *2 * [[1.5, 12.0, 5.0, 1.5, 1.5, 1.5]]]
MULTIPLIER_RATES = [0.3, 4.0, 4.0]


def run_ends(mask: Tensor) -> tuple[Tensor, Tensor]:
    """For each pixel of the mask, the first slice of its run, and one past the last."""
    index = torch.arange(mask.shape[-1], device=mask.device)
    first = torch.where(mask, 0, index + 1).cummax(-1).values
    return first, torch.where(mask, len(index), index).flip(-1).cummin(-1).values.flip(-1)


def straight_baselines(samples: Tensor, rois: Tensor, usable: Tensor, reach: Tensor) -> tuple[Tensor, Tensor]:
    """The level and the slope that the step "apply" gives each pixel of an ROI."""
    slices = samples.shape[-1]
    index = torch.arange(slices, device=samples.device)
    first, end = run_ends(rois)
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


def patches_of(image: Tensor, rois: Tensor) -> Tensor:
    """For each pixel of an ROI. Beyond the crop, the image is zero."""
    rows, slices = (torch.tensor(each, device=image.device) - each[0] for each in (PATCH_ROWS, PATCH_SLICES))
    bordered = pad(image.half(), (0, 0, *2 * [PATCH_SLICES[-1]], *2 * [PATCH_ROWS[-1]]))
    crop, row, start = (each[:, None, None] for each in rois.nonzero(as_tuple=True))
    return bordered[crop, row + rows[:, None], start + slices].flatten(1)


def first_class(plane: Plane) -> int:
    """Charge that is lost to a fault must not be made up for elsewhere, so such a plane has none."""
    conditions = plane.conditions
    if plane.kind not in PLANE_KINDS or not conditions.is_clean:
        return NO_CLASS
    role = ROLES.get(conditions.diffusion, 0)
    first = (role * CLASSES[1] + PLANE_KINDS.index(plane.kind)) * CLASSES[2]
    return first + len(LENGTHS) * (role > 0 and conditions.options["kind"] == "cosmics")


def classes_of(truth: Tensor, rois: Tensor, planes: list[Plane]) -> Tensor:
    """A pulse that has no ROI is in no class, or the others would be made to make up for it."""
    roles = torch.tensor([ROLES.get(plane.conditions.diffusion, 0) for plane in planes], device=truth.device)
    truth = truth.clone()
    for role in ROLES.values():  # so that a pulse is of one class in all copies
        truth[roles == role] = truth[roles == 1]
    first, end = run_ends(greatest_near(truth, 1, 0) > 0.7)
    lengths, peaks = greatest_near((end - first).clamp(min=0).float(), 1, 3), greatest_near(truth, 2, 4)
    by_length = torch.bucketize(lengths, lengths.new_tensor(LENGTHS))
    shapes = torch.where(peaks > BRIGHT, IS_BRIGHT, torch.where(peaks < WEAK[1], IS_WEAK, by_length))
    shapes[greatest_near(truth, 1, 2) > (5 * greatest_near(truth, 0, 2)).clamp(min=WEAK[1])] = IS_FLANK
    firsts = torch.tensor([first_class(plane) for plane in planes], device=truth.device)[:, None, None]
    classes = firsts + torch.where(roles[:, None, None] > 0, by_length, shapes)
    counts = (peaks > WEAK[0]) & (lengths < LENGTHS[-1]) & (greatest_near(rois.float(), 1, 2) > 0)
    return torch.where(counts, classes, NO_CLASS).clamp(max=NO_CLASS)


def sums_by(groups: Tensor, values: Tensor, count: int) -> Tensor:
    return torch.zeros(count, device=values.device).index_add(0, groups.flatten(), values.flatten())


@dataclass
class RoiPixels:
    """The pixels of some crops that are in ROIs, in their order. They are few, so only they are worked on."""

    patches: Tensor  # in 16 bits
    collects: Tensor  # whether it is on a collection plane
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
        collects = torch.tensor([plane.kind == "collection" for plane in planes], device=batch.device)
        return RoiPixels(
            patches=patches_of(image, rois),
            collects=collects[:, None, None].expand_as(rois)[rois],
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
        result = refinement(self.patches.float())
        correction = MOST_CORRECTION * result * (MOST_CORRECTION**2 + result**2).rsqrt()
        later = (correction.roll(-1) - correction) * self.has_next / 8
        earlier = -later.roll(1)
        return relu(self.ticks - correction[:, None] - torch.stack([3 * earlier, earlier, later, 3 * later], 1)).mean(1)


class Multipliers:
    """Lagrange multipliers, each of which grows for as long as its condition is not met."""

    def __init__(self, usual_truth: Tensor) -> None:
        self.usual_truth = usual_truth[:NO_CLASS].view(CLASSES).clamp(min=1)
        self.most = usual_truth.new_tensor(MOST_MULTIPLIERS)[:, None]
        self.rates = usual_truth.new_tensor(MULTIPLIER_RATES)[:, None, None]
        self.values = torch.zeros_like(self.usual_truth[:-1])

    def loss(self, class_errors: Tensor) -> Tensor:
        """Also takes a step."""
        biases = class_errors[:NO_CLASS].view(CLASSES) / self.usual_truth
        unmet = torch.cat([biases[:1], biases[2:] - biases[1]])
        loss = (self.values * unmet * self.usual_truth[:-1]).sum()
        self.values = (self.values + self.rates * unmet.detach()).clamp(-self.most, self.most)
        return loss


class ChargeLoss:
    """For each pixel's charge, and for sums of it.

    An excess on a faint pixel costs more, or what the ROIs lose would be made up for at their edges. `faint_weights`
    says how much: in general, and on collection planes, where that does not raise the error.
    """

    def __init__(self, refinement: Refinement, samples: list[RoiPixels], faint_weights: list[float]) -> None:
        self.refinement = refinement
        self.multipliers = Multipliers(torch.stack([each.class_truth for each in samples]).mean(0))
        self.usual_pixels = sum(len(each.truth) for each in samples) / len(samples)
        self.faint_weights = faint_weights

    def __call__(self, pixels: RoiPixels) -> Tensor:
        charge = pixels.charge(self.refinement)
        errors = charge - pixels.truth
        block_errors = sums_by(pixels.blocks, charge, len(pixels.block_truth)) - pixels.block_truth
        faint_weights = torch.where(pixels.collects, self.faint_weights[1], self.faint_weights[0]) * (
            pixels.truth < FAINT
        )
        loss = (errors.abs() + faint_weights * relu(errors)).sum() + 0.3 * block_errors.abs().sum()
        if torch.is_grad_enabled():
            loss = loss + self.multipliers.loss(sums_by(pixels.classes, charge, NO_CLASS + 1) - pixels.class_truth)
        return loss / self.usual_pixels

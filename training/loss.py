"""What the network is trained to do. Arrays are [crop][row][slice], and charge is in units of the plane's noise."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, avg_pool2d, binary_cross_entropy_with_logits, max_pool2d, pad, relu

from events import ANCHOR_SLICES, GAUSS, TRUTH
from network import INPUTS, MOST_CORRECTION

# The refinement learns within the surer ROIs. The chain cuts lower, or faint pulses would lose their tails.
CUT, CHAINS_CUT = 0.55, 0.3
MASKED = INPUTS.index({"stage": "masked"})


def count_near(marks: Tensor, reach: int) -> Tensor:
    """How many of the slices within `reach` of each one are marked."""
    totals = pad(marks.int(), (reach + 1, reach)).cumsum(-1, dtype=torch.int32)
    return totals[..., 2 * reach + 1 :] - totals[..., : -2 * reach - 1]


def labels_and_weights(truth: Tensor) -> tuple[Tensor, Tensor]:
    """A faint pulse is labelled further out than a bright one, since more of its charge is in its tails."""
    peak = max_pool2d(truth, (5, 7), stride=1, padding=(2, 3))
    lit = (truth > (0.03 * peak).clamp(0.25, 1)).float()
    # A long pulse is labelled a little further out, and counts for more: a gap in its ROI ruins its baseline.
    long = (count_near(count_near(1 - lit, 16) == 0, 18) > 0).float()
    # To miss a pixel costs its charge. To take an empty one costs about its noise, and more if it invents a pulse.
    return torch.maximum(lit, long), (0.7 * truth).clamp(1, 10) + 2 * long + 2 * (peak < 0.1)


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


def roi_loss(logits: Tensor, batch: Tensor) -> Tensor:
    labels, weights = labels_and_weights(batch[:, TRUTH].float())
    return binary_cross_entropy_with_logits(logits, labels, weights * (batch[:, MASKED] == 0))


def rebaselined(batch: Tensor, rois: Tensor) -> tuple[Tensor, Tensor]:
    """The four ticks of "gauss" less their ROI's baseline, and the image that the step "refine" makes."""
    ticks, live = batch[:, GAUSS].float(), batch[:, MASKED] == 0
    gauss, usable = ticks.mean(1), ~rois & live
    level, slope = straight_baselines(gauss, rois, usable, batch[:, ANCHOR_SLICES].long())
    sums, counts = (avg_pool1d(each, 24, 8, 8).repeat_interleave(8, -1) for each in (gauss * usable, usable.float()))
    charge = 0.3 * (gauss - torch.where(rois, level, sums / counts.clamp(min=1e-6))) * live
    image = torch.stack([charge * (1 + charge.abs() / 4).rsqrt(), torch.where(live, rois.float(), -1)], 1)
    within = torch.linspace(-3 / 8, 3 / 8, 4, device=batch.device)[:, None, None]
    return ticks - level[:, None] - slope[:, None] * within, image


def charge_from(ticks: Tensor, rois: Tensor, result: Tensor) -> Tensor:
    """The mean over each slice of what the step "apply" gives with this result of the refinement."""
    correction = MOST_CORRECTION * result * (MOST_CORRECTION**2 + result**2).rsqrt()
    change = correction.diff() * (rois[..., 1:] & rois[..., :-1]) / 8
    earlier, later = -pad(change, (1, 0)), pad(change, (0, 1))
    return relu(ticks - correction[:, None] - torch.stack([3 * earlier, earlier, later, 3 * later], 1)).mean(1) * rois


def charge_loss(charge: Tensor, batch: Tensor) -> Tensor:
    """For each pixel's charge, and for sums of it: without those, the tails outside the ROIs would be lost."""
    error = (charge - batch[:, TRUTH]) * (batch[:, MASKED] == 0)
    return error.abs().mean() + avg_pool2d(error, (12, 32)).abs().mean()

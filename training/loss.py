"""What the ROI network is trained to do. Arrays are [crop][row][slice], and charge is in units of the plane's noise."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool1d, pad

from events import TRUTH
from network import INPUTS

MASKED = INPUTS.index({"stage": "masked"})


def greatest_near(values: Tensor, rows: int, slices: int) -> Tensor:
    """Within so many rows and slices of each pixel. The values must not be negative."""
    along = pad(max_pool1d(values, 2 * slices + 1, 1, slices), (0, 0, rows, rows))
    return torch.stack([along[:, shift : shift + values.shape[1]] for shift in range(2 * rows + 1)]).amax(0)


def sum_near(values: Tensor, reach: int) -> Tensor:
    """Over the slices within `reach` of each one."""
    totals = pad(values.float(), (reach + 1, reach)).cumsum(-1)
    return totals[..., 2 * reach + 1 :] - totals[..., : -2 * reach - 1]


def labels_and_weights(truth: Tensor) -> tuple[Tensor, Tensor]:
    """A faint pulse is labelled further out than a bright one, since more of its charge is in its tails."""
    peak = greatest_near(truth, 2, 3)
    lit = (truth > (0.03 * peak).clamp(0.25, 1)).float()
    # A long pulse is labelled a little further out, and counts for more: a gap in its ROI ruins its baseline.
    long = (sum_near(sum_near(1 - lit, 16) == 0, 18) > 0).float()
    # To miss a pixel costs its charge. To take an empty one costs about its noise, and more if it invents a pulse.
    return torch.maximum(lit, long), (0.7 * truth).clamp(1, 10) + 6 * long + 4 * (peak < 0.1)


def roi_loss(logits: Tensor, batch: Tensor) -> Tensor:
    labels, weights = labels_and_weights(batch[:, TRUTH].float())
    # A long pulse that is invented costs more too, since the slow noise under it becomes charge.
    is_long = sum_near(logits.detach().sigmoid() > 0.05, 12) > 20
    weights = weights + 5 * (is_long & (greatest_near(labels, 2, 3) == 0))
    return binary_cross_entropy_with_logits(logits, labels, weights * (batch[:, MASKED] == 0))

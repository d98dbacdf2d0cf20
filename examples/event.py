"""Simulates an event, processes it, draws it and scores it. It needs Matplotlib, but no GPU and no data file."""

import matplotlib.pyplot as plt
import numpy as np

import wirespeed

(event,) = wirespeed.simulate("builtin", kind="neutrino", seed=3)
processor = wirespeed.Processor("builtin")
result = processor.process(event.adc)
print(f"{len(result.rois)} ROIs, found on {processor.device}")

counts = event.adc.samples - np.median(event.adc.samples, axis=1, keepdims=True)
row = int(event.truth.samples.sum(axis=1).argmax())
peak = int(event.truth.samples[row].argmax())
ticks = np.arange(max(peak - 100, 0), min(peak + 100, counts.shape[1]))

figure, (raw, found, waveform) = plt.subplots(1, 3, figsize=(14, 4.5), layout="constrained")
for axes, samples, title, colours, limits in [
    (raw, counts, "ADC counts above the baseline", "RdBu_r", (-100, 100)),
    (found, result.charge, "Charge, in electrons per tick", "Greys", (0, 500)),
]:
    figure.colorbar(axes.imshow(samples.T, origin="lower", aspect="auto", cmap=colours, clim=limits))
    axes.set(title=title, xlabel="Row", ylabel="Tick")
waveform.plot(ticks, event.truth.samples[row, ticks], label="True")
waveform.plot(ticks, result.charge[row, ticks], "--", label="Found")
waveform.set(title=f"Channel {result.channels[row]}", xlabel="Tick", ylabel="Electrons per tick")
waveform.legend()
figure.savefig("event.png")

for plane, score in wirespeed.score(result, event.truth).items():
    print(f"{plane}: efficiency {score.efficiency:.3f}, purity {score.purity:.3f}, error {score.error:.3f}")

"""Times the Python package on PyTorch's CUDA tensors, from ADC on the card to dense charge on the card."""

import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

import inputs
import wirespeed


def main(path: str) -> None:
    processor = wirespeed.Processor(device="cuda:0")
    frame = next(wirespeed.read_frames(path))
    adc = torch.from_numpy(frame.samples).cuda()
    shifts = [variant * adc.shape[1] // inputs.VARIANTS for variant in range(inputs.VARIANTS)]
    tensors = [adc.roll(shift, 1).T.contiguous().T for shift in shifts]

    def charge_of(index: int) -> Any:
        return processor.process(tensors[index % len(tensors)], frame.channels).charge

    def milliseconds(frames: int, callers: int) -> float:
        times = []
        with ThreadPoolExecutor(callers) as pool:
            for _ in range(6):
                start = time.perf_counter()
                list(pool.map(lambda index: charge_of(index).shape, range(frames)))
                times.append(1000 * (time.perf_counter() - start) / frames)
        return statistics.median(times[1:])

    figures = {"frame_time_ms": milliseconds(300, processor.frames_in_flight + 2), "latency_ms": milliseconds(30, 1)}
    same = charge_of(0).cpu().numpy().tobytes() == processor.process(frame).charge.tobytes()
    print(json.dumps(figures | {"correct": same}))


if __name__ == "__main__":
    main(sys.argv[1])

"""A whole record of the horizontal-drift far detector, and the small anodes of the vertical-drift one."""

import os
from pathlib import Path
from typing import Any

import measure
import streams

ANODES = 150


def write_channel_map(protodune_map: Path, path: Path) -> None:
    """In the order of the geometry. An upper anode is cabled like ProtoDUNE-HD's crate 1, and a lower one like 3."""
    lines = [line.split() for line in protodune_map.read_text().splitlines()]
    with path.open("w") as file:
        for anode in range(ANODES):
            for line in (each for each in lines if each[1] == ("1" if anode // 3 % 2 else "3")):
                channel, board, link, place = (int(line[column]) for column in (0, 3, 4, 12))
                address = anode + 1, board - 1, 64 * link + place // 64, place % 64
                print(2560 * anode + channel % 2560, 3, anode, *address, 0, 0, 0, 0, 0, file=file)


def simulate_record(program: Path, data: Path, raw: Path) -> list[str]:
    """Unless it is there already. Returns the options that describe it."""
    scratch = raw.parent
    write_channel_map(data / "PD2HDChannelMap_WIBEth_visiblewires_v1.txt", scratch / "module-map.txt")
    detector = ["--json", "--detector=fdhd-full", f"--channel-map={scratch / 'module-map.txt'}"]
    if not raw.exists():
        measure.run([program, "simulate", *detector, "--all-anodes", "--kind=cosmics", "--occupancy=0.75", "-o", raw])
    return detector


def whole_record(program: Path, data: Path, scratch: Path, device: str) -> dict[str, Any]:
    """From a raw file to a sparse one, on up to eight cores: one record, and on a GPU what each further anode adds."""
    raw, output, on_gpu = scratch / "module.hdf5", scratch / "module.npz", device != "cpu"
    detector = simulate_record(program, data, raw)

    def job(copies: int) -> measure.Run:
        options = ["--device", device, "--sparse", "--renumber"]
        cores = measure.on_cores(sorted(os.sched_getaffinity(0))[:8])
        return measure.run([*cores, program, "process", *detector, *options, *copies * [raw], "-o", output], on_gpu)

    one = job(1)
    figures: dict[str, Any] = {
        "one_record_s": one.seconds,
        "host_peak_mib": one.host_peak_mib,
        "correct": one.answer["rois"] > 0,
    }
    if on_gpu:
        pairs = [(job(1), job(6)) for _ in range(3)]
        figures["job_ms"] = [1000 * (six.seconds - first.seconds) / (5 * ANODES) for first, six in pairs]
        six = max((run for _, run in pairs), key=lambda run: run.host_peak_mib)
        figures |= {"host_peak_mib": six.host_peak_mib, "gpu_peak_mib": six.gpu_peak_mib}
        figures["correct"] &= all(run.answer["rois"] == 6 * one.answer["rois"] for _, run in pairs)
    output.unlink()
    return figures


def small_anodes(programs: Path, scratch: Path, device: str) -> dict[str, Any]:
    """The frame time for each sample, beside ProtoDUNE-HD's."""
    adc, truth, result = scratch / "adc.tar", scratch / "truth.tar", scratch / "result.npz"
    figures: dict[str, Any] = {"correct": True}
    for name, samples in ("pdhd", 2560 * 6000), ("fdvd", 864 * 8500):
        detector = f"--detector={name}"
        streams.simulate(programs, adc, detector, "--kind=cosmics", "--truth", truth)
        times = measure.run(streams.stream(programs, adc, device, detector, "--steady-only", "--result", result)).answer
        figures[f"{name}_ns_per_sample"] = 1e6 * times["frame_time_ms"]["median"] / samples
        scores = measure.run([programs / "wirespeed", "score", "--json", result, truth]).answer
        figures["correct"] &= all(abs(scores[plane]["bias"]) <= 0.03 for plane in "UVW")
    return figures | {"ratio": figures["fdvd_ns_per_sample"] / figures["pdhd_ns_per_sample"]}

"""Bad input names its cause, and a failed run leaves things as they were."""

import resource

import numpy as np
import pytest

from frames import TOY_OPTIONS, read, toy_frame, write

SECOND = toy_frame(1)


def with_second(name, array):
    arrays = toy_frame(0) | SECOND | {name: array}
    return {key: value for key, value in arrays.items() if value is not None}


def with_nan():
    samples = SECOND["frame_*_1"].astype(np.float32)
    samples[12, 34] = np.nan
    return samples


BAD_ARRAYS = {
    "short": ("frame_*_1", SECOND["frame_*_1"][1:], '"frame_*_1.npy": 109 rows, but "channels_*_1.npy" lists 110'),
    "transposed": ("frame_*_1", SECOND["frame_*_1"].T, "is the array transposed?"),
    "flat": ("frame_*_1", np.zeros(5), '"frame_*_1.npy": its shape is (5,)'),
    "complex": ("frame_*_1", np.zeros((110, 4), complex), '"frame_*_1.npy": its dtype is "<c16"'),
    "nan": ("frame_*_1", with_nan(), '"frame_*_1.npy": channel 12, tick 34: the sample is NaN'),
    "foreign": ("channels_*_1", np.arange(110) + 5000, '"frame_*_1.npy": the detector toy has no channel 5000'),
    "fractional": ("channels_*_1", np.arange(110) / 2, '"channels_*_1.npy": it holds 0.5'),
    "no channels": ("channels_*_1", None, '"channels_*_1.npy" is missing'),
    "no tickinfo": ("tickinfo_*_1", None, '"tickinfo_*_1.npy" is missing'),
    "no samples": ("frame_*_1", None, '"frame_*_1.npy" is missing'),
    "zero tick": ("tickinfo_*_1", np.zeros(3), '"tickinfo_*_1.npy": (0, 0, 0) is not a time, a positive tick'),
    "other tick": ("tickinfo_*_1", np.array([0, 520.0, 0]), "its tick is 520 ns"),
    "bad mask": ("chanmask_bad_1", np.zeros((2, 2)), '"chanmask_bad_1.npy": its shape is (2, 2)'),
}


class Earlier:
    """A result that is in the folder already."""

    def __init__(self, folder):
        self.folder = folder / "results"
        self.folder.mkdir()
        self.path = self.folder / "out.tar"
        self.path.write_text("an earlier result")

    def assert_untouched(self):
        assert {path.name for path in self.folder.iterdir()} <= {"out.tar", "out.tar.partial", "out.tar.journal"}
        assert self.path.read_text() == "an earlier result"


@pytest.fixture
def earlier(tmp_path):
    return Earlier(tmp_path)


@pytest.mark.parametrize("fault", BAD_ARRAYS)
@pytest.mark.parametrize("name", ["bad.npz", "bad.tar.gz"])
def test_a_bad_array_is_named(wirespeed, earlier, fault, name):
    member, array, cause = BAD_ARRAYS[fault]
    write(wirespeed.folder / name, with_second(member, array))
    message = wirespeed.toy(name, "-o", earlier.path, status=2).stderr
    assert f"{name}: member " in message
    assert cause in message
    earlier.assert_untouched()


@pytest.mark.parametrize("name", ["cut.npz", "cut.tar", "cut.tar.gz", "cut.tar.bz2"])
def test_a_cut_archive_is_refused(wirespeed, earlier, name):
    path = write(wirespeed.folder / name, toy_frame(0) | SECOND)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    message = wirespeed.toy(name, "-o", earlier.path, status=2).stderr
    assert f"{name}: " in message
    assert "cut short" in message
    earlier.assert_untouched()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.npz", "-o", "out.npz"], "absent.npz: cannot be opened"),
        ([".", "-o", "out.npz"], "is a folder"),
        (["text.npz", "-o", "out.npz"], "text.npz: it is neither a zip nor a tar"),
        (["depos.npz", "-o", "out.npz"], 'not a frame file: it has members like "depo_data_0.npy"'),
        (["in.npz", "-o", "in.npz"], "it is an input"),
        (["in.npz", "-o", "."], "it is an input"),
        (["in.npz", "-o", "out.npz", "--dump", "./in.npz"], "it is an input"),
        (["in.npz", "-o", "out.npz", "--profile", "out.npz.json"], "written twice"),
        (["in.npz", "in.npz", "-o", "folder/"], "do two inputs, or two outputs, have one name?"),
        (["in.npz", "-o", "out.h5"], "the name must end in .npz"),
        (["in.npz", "-o", "nowhere/out.npz"], "its folder does not exist"),
        (["in.npz", "-o", "out.npz", "--anode", "5"], "has no anode 5 (it has 0, 1)"),
        (["in.npz", "-o", "out.npz", "--anode", "1"], "it has no channel of anode 1"),
        (["in.npz", "-o", "out.npz", "--tag", "raw"], 'has no tag "raw"'),
        (["in.npz", "-o", "out.npz", "--device", "tpu"], '"tpu" is not a device'),
        (["in.npz", "-o", "out.npz", "--threads", "0"], "--threads"),
        (["in.npz", "-o", "out.npz", "--precision", "fp8"], "--precision"),
        (["in.npz"], "--output is required"),
    ],
)
def test_bad_usage_writes_nothing(wirespeed, arguments, cause):
    write(wirespeed.folder / "in.npz", SECOND)
    write(wirespeed.folder / "depos.npz", {"depo_data_0": np.zeros((1, 7))})
    (wirespeed.folder / "text.npz").write_text("not an archive\n" * 100)
    before = {path: path.read_bytes() for path in wirespeed.folder.iterdir()}
    assert cause in wirespeed.toy(*arguments, status=2).stderr
    assert {path: path.read_bytes() for path in wirespeed.folder.iterdir()} == before


def test_a_missing_data_file_says_where_it_was_sought(wirespeed, monkeypatch):
    monkeypatch.setenv("WIRECELL_PATH", "/one:/two")
    message = wirespeed("process", write(wirespeed.folder / "in.npz", SECOND), "-o", "out.npz", status=2).stderr
    assert "protodunehd-wires-larsoft-v1.json.bz2" in message
    assert "WIRECELL_PATH (/one:/two)" in message


def test_spng_needs_a_model(wirespeed):
    arguments = ["process", write(wirespeed.folder / "in.npz", SECOND), "-o", "out.npz", *TOY_OPTIONS[:4]]
    assert "name one with --model" in wirespeed(*arguments, status=2).stderr


def test_outputs_finished_before_a_failure_stay(wirespeed):
    write(wirespeed.folder / "good.npz", toy_frame(0) | SECOND)
    write(wirespeed.folder / "bad.npz", with_second("channels_*_1", None))
    wirespeed.toy("good.npz", "bad.npz", "-o", "results/", status=2)
    assert sorted(path.name for path in (wirespeed.folder / "results").iterdir()) == [
        "bad.npz.journal",
        "bad.npz.partial",
        "good.npz",
        "good.npz.json",
    ]
    assert len(read(wirespeed.folder / "results/good.npz")) == 8


def test_a_failed_write_exits_1(wirespeed, earlier):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    write(wirespeed.folder / "in.npz", toy_frame(0) | SECOND)
    assert "writing failed" in wirespeed.toy("in.npz", "-o", earlier.path, status=1, preexec_fn=limit_file_size).stderr
    earlier.assert_untouched()

"""CUDA tensors in and out, through DLPack."""

import gc

import numpy as np
import pytest

import toy
import wirespeed as ws

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")


@pytest.fixture(scope="module")
def processor():
    return toy.processor(anode=0, device="cuda")


@pytest.mark.parametrize("kind", [np.int16, np.float32])
@pytest.mark.parametrize("form", [lambda x: x, lambda x: x.T.contiguous().T, lambda x: x.repeat(1, 2)[:, :301]])
def test_a_tensor_gives_a_tensor_of_the_same_bytes(processor, kind, form):
    adc = toy.adc().astype(kind)
    result, expected = processor.process(form(torch.from_numpy(adc).cuda())), processor.process(adc)
    assert isinstance(result.charge, torch.Tensor)
    assert result.charge.is_cuda
    assert result.charge.cpu().numpy().tobytes() == expected.charge.tobytes()
    np.testing.assert_array_equal(result.rois, expected.rois)


def test_it_waits_for_the_stream_that_fills_the_tensor(processor):
    source = torch.from_numpy(toy.adc()).cuda()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        adc = torch.zeros_like(source)
        torch.cuda._sleep(200_000_000)
        result = processor.process(adc.copy_(source))
    np.testing.assert_array_equal(result.roi_charge, processor.process(toy.adc()).roi_charge)


def test_masks_apply_and_the_tensor_is_left_alone(processor):
    adc = torch.from_numpy(toy.adc()).cuda()
    header = {"channels": toy.CHANNELS, "masks": {"bad": [[3, 140, 160], [6, 0, 301]]}}
    result, expected = (processor.process(ws.Frame(each, **header)) for each in (adc, toy.adc()))
    np.testing.assert_array_equal(result.charge.cpu(), expected.charge)
    np.testing.assert_array_equal(adc.cpu(), toy.adc())


def test_the_charge_outlives_its_processor(processor):
    charge = toy.processor(anode=0, device="cuda").process(torch.from_numpy(toy.adc()).cuda()).charge
    gc.collect()
    np.testing.assert_array_equal(charge.cpu(), processor.process(toy.adc()).charge)


def test_bad_tensors_are_refused(processor):
    adc = torch.from_numpy(toy.adc()).cuda().float()
    with pytest.raises(ws.InputError, match="int16 or float32"):
        processor.process(adc.double())
    with pytest.raises(ws.InputError, match="neither C nor Fortran"):
        processor.process(adc[:, ::2])
    with pytest.raises(ws.InputError, match="card"):
        toy.processor(anode=0).process(adc)
    adc[40, 123] = torch.nan
    with pytest.raises(ws.InputError, match="channel 40, tick 123"):
        processor.process(adc)


@pytest.mark.parametrize("name", ["cupy", "jax.numpy"])
def test_other_libraries_get_their_own_arrays(processor, monkeypatch, name):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    adc = pytest.importorskip(name).asarray(toy.adc())
    charge = processor.process(adc).charge
    assert type(charge) is type(adc)
    assert charge.tolist() == processor.process(toy.adc()).charge.tolist()

import urllib.request

import pytest

import toy
import wirespeed as ws


@pytest.fixture(autouse=True)
def one_card(cards):
    cards.set({})


def test_a_block_is_recorded_with_its_frames(wirespeed, tmp_path):
    processor = toy.processor(anode=0)
    processor.process(toy.adc())
    with ws.monitor(tmp_path / "block.sqlite", name="it's mine", listen="127.0.0.1:0") as outcome:
        for number in range(3):
            processor.process(toy.adc(number))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(outcome.url) as answer:
            assert answer.status == 200
    processor.process(toy.adc())

    (run,) = outcome.figures["runs"]
    assert (run["name"], run["frames"], run["exit_status"], len(outcome.figures["gpus"])) == ("it's mine", 3, 0, 1)
    assert "3 frames" in str(outcome)
    assert wirespeed.json("report", "block.sqlite")["runs"][0]["stages"] == run["stages"]
    assert ws.report(tmp_path / "block.sqlite", page=tmp_path / "page.html").figures["runs"][0]["frames"] == 3
    assert "<html" in (tmp_path / "page.html").read_text()


def test_an_exception_passes_through_and_is_recorded(tmp_path):
    with pytest.raises(KeyError), ws.monitor(tmp_path / "block.sqlite"):
        raise KeyError
    assert ws.report(tmp_path / "block.sqlite").figures["runs"][0]["exit_status"] == 1


def test_an_outer_block_goes_on_after_an_inner_one():
    processor = toy.processor(anode=0)
    with ws.monitor() as outer:
        with ws.monitor() as inner:
            processor.process(toy.adc())
        for number in range(2):
            processor.process(toy.adc(number))
    assert [each.figures["runs"][0]["frames"] for each in (inner, outer)] == [1, 2]

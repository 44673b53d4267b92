import pytest

import lucretius


def test_a_path_in_place_of_a_trace_or_a_teacher_gets_the_remedy(make_trace):
    with pytest.raises(lucretius.LucretiusError, match="read_trace"):
        lucretius.train("old.csv")
    with pytest.raises(lucretius.LucretiusError, match="load opens"):
        lucretius.transfer("model", make_trace())


def test_a_frame_whose_gc_counts_events_is_learned_ported_and_predicted(make_trace):
    frame = make_trace().rename(columns={"disk": "gc"})
    model = lucretius.transfer(lucretius.train(frame, "linear"), frame, "linear")

    assert "gc_pauses" in model.features
    assert model.predict(frame) == pytest.approx(frame["power"], rel=0.15)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lucretius import LucretiusError

ROWS = pd.DataFrame({"timestamp": 1_750_000_000 + np.arange(10, 101, 10), "cpu": 0.5})
STATES = {0: 20, 40: 80, 45: 60, 50: "unavailable", 60: 30, 62: 31, 64: 30}
WATTS = [20, 20, 20, 20, 70, np.nan, 30.2, 30, 30, 30]


def history(entity="sensor.plug_power", states=STATES):
    times = pd.to_datetime(1_750_000_000 + np.array(list(states)), unit="s")
    stamps = times.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    return pd.DataFrame({"entity_id": entity, "state": states.values(), "last_changed": stamps})


def test_a_state_holds_until_the_next(read_files):
    trace = read_files(ROWS, history())
    assert_allclose(trace["power"], WATTS)
    assert set(trace["meter"]) == {"sensor.plug_power"}
    alone = read_files(history())
    assert alone["duration"].tolist() == [40, 5, 5, 10, 2, 2]


def test_several_entities(read_files, remedy):
    log = pd.concat([history("switch.plug", {0: "on"}), history()])
    with pytest.raises(LucretiusError, match="2 meters") as refusal:
        read_files(ROWS, log)
    assert_allclose(read_files(ROWS, log, **remedy(refusal.value))["power"], WATTS)


def test_the_unit_in_an_entity_s_name(read_files, caplog):
    assert_allclose(read_files(ROWS, history("sensor.rack_kw", {0: 0.25}))["power"], 250)
    read_files(ROWS, history("sensor.plug_voltage", {0: 230}))
    assert "sensor.plug_voltage: the name says voltage" in caplog.text


def test_any_other_log_of_changes(read_files):
    log = history().drop(columns="entity_id").set_axis(["watts", "when"], axis=1)
    assert_allclose(read_files(ROWS, log)["power"], WATTS)
    assert read_files(ROWS, log, meter_holds=False)["power"][1] != 20

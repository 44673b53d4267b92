import pandas as pd
import pytest

from lucretius import LucretiusError

ROWS = "timestamp,cpu\n1750000005,1\n1750000010,2\n"
DCMI = """
    Instantaneous power reading:                   {watts} Watts
    Minimum during sampling period:                 90 Watts
    Average power reading over sample period:      150 Watts
    IPMI timestamp:                           BMC    Sampling period: 00000001 Seconds.
    Power reading state is:                   activated
"""
TURNS = {
    "sdr": "Timestamp | {epoch}\nFan1 | 4200 RPM | ok\nPwr Consumption | {watts} Watts | ok\n",
    "elist": "{time:%a %b %d %H:%M:%S} UTC 2025\nSystem Level | 98h | ok | 7.1 | {watts} Watts\n",
    "sensor": "{epoch}\nPower | {watts}.000 | Watts | ok | na | na | 896.000\n",
    "csv": "{time:%Y-%m-%dT%H:%M:%S}+00:00\nPower,{watts},Watts,ok\n",
    "time on the line": "{epoch} Power | {watts} Watts | ok\n",
    "time afterwards": "Power | {watts} Watts | ok\n{epoch}\n",
    "dcmi": DCMI.replace("BMC", "{time:%a %b %d %H:%M:%S %Y}\n"),
    "dcmi 1.8.19": DCMI.replace("BMC", "{time:%m/%d/%Y %I:%M:%S %p} UTC"),
    "dcmi with a wrong clock": "{epoch}" + DCMI.replace("BMC", "Thu Jan  1 00:00:00 1970\n"),
}


def log(turn):
    times = {1750000000: 200, 1750000005: 240, 1750000010: 220}
    return "".join(
        turn.format(epoch=epoch, time=pd.Timestamp(epoch, unit="s"), watts=watts)
        for epoch, watts in times.items()
    )


@pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS)
def test_each_command_s_output(read_files, turn):
    assert read_files(ROWS, log(turn))["power"].tolist() == [220, 230]


def test_two_supplies(read_files):
    both = log("{epoch}\nPS1 Power In | {watts} Watts | ok\nPS2 Power In | 10 Watts | ok\n")
    with pytest.raises(LucretiusError, match=r"read\.meter=PS1_Power_In"):
        read_files(ROWS, both)
    assert read_files(ROWS, both, meter="PS1_Power_In+PS2_Power_In")["power"].tolist() == [230, 240]


def test_logs_that_cannot_be_used(read_files):
    with pytest.raises(LucretiusError, match="not their times"):
        read_files(ROWS, log("Power | {watts} Watts | ok\n"))
    with pytest.raises(LucretiusError, match="under two readings"):
        read_files(ROWS, log(TURNS["dcmi"]).replace("activated", "deactivated"))

# RAPL, or else a hwmon sensor of the machine or its processors. Never a BMC, never simulated.
kind: auto

# The first that works of RAPL, hwmon and this machine's own BMC. Never simulated.
kind: auto

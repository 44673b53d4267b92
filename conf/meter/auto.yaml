# The first of rapl, hwmon and ipmi that works. Never simulated.
kind: auto

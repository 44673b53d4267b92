# The ACPI power meter, or the processors' own sensors. meter.device=CHIP/power1 picks another.
kind: hwmon

# A hwmon sensor. meter.device=CHIP or CHIP/power1 picks another than the ACPI power meter.
kind: hwmon

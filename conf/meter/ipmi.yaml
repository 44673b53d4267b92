# The BMC's DCMI power reading.
kind: ipmi

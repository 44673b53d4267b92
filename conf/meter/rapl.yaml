# Intel and AMD energy counters. meter.scope=platform reads psys instead of package+dram.
kind: rapl

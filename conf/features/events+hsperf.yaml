# JVM events and hsperfdata counters.
kinds: [events, hsperf]

# The JVMs' CPU use and their hsperfdata counters.
kinds: [hsperf]

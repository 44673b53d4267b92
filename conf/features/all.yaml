# Every feature.
kinds: [events, os, hsperf]

# Every feature that an ordinary user can read.
kinds: [os, hsperf]

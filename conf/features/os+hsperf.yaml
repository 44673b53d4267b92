# The same as unprivileged.
kinds: [os, hsperf]

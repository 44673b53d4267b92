# OS and hsperfdata counters, and the JVM events too wherever they can be counted.
kinds: [events, os, hsperf]
optional_events: true

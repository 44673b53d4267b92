# JVM events and OS counters.
kinds: [events, os]

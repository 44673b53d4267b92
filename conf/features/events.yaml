# The Lucretius paper's JVM events. Needs root, or CAP_BPF and CAP_PERFMON.
kinds: [events]

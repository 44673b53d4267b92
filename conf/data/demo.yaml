# Real JVM events with simulated watts. Bundled, so it needs no network.
source: muA
sources: muA,muC,muD
destination: muB

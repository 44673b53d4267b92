# The Lucretius paper's own traces: four machines under G1, and muB under three more collectors.
source: muA
sources: muA,muC,muD
destination: muB

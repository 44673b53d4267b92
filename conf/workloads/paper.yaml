# The 36 benchmarks of the Lucretius paper.
defaults: [dacapo, renaissance]

# Zhu et al.'s comparison of families, on every machine of the data set.
command: compare
settings:
  repeats: 2

# Error against the amount of destination data, for the paper's method and for auto.
command: budget
settings:
  repeats: 2

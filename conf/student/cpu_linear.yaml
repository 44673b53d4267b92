# Zhu's Linear: a line in CPU use. cpu names a feature or a sum, a+b. Empty: found by name.
name: cpu_linear
cpu: ""
regularisation: 0.001

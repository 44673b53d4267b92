# Zhu's GMM-Opt: a mixture for each fifth of CPU use. cpu is as in cpu_linear.
name: gmm_opt
cpu: ""
clusters: 4
regularisation: 0.003
iterations: 30

# Zhu's Gaussian mixture regression.
name: gmm
clusters: 8
regularisation: 0.003
iterations: 30

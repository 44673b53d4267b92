# Ridge regression on all features: the Lucretius paper's linear student, and Zhu's M-Linear.
name: linear
regularisation: 0.1

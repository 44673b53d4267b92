# Zhu's ANN: one hidden layer of degree-2 neurons. Needs torch.
name: ann
neurons: 32
optimiser: adam
learning_rate: 0.02
epochs: 25

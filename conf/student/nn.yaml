# A feed-forward network. Its depth hidden layers are shared evenly among widths. Needs torch.
name: nn
depth: 3
widths: [48]
activation: relu
optimiser: adam
learning_rate: 0.01
epochs: 25

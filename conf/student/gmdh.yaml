# Zhu's GMDH: layers of small polynomials, grown until validation error stops falling.
name: gmdh
inputs: 2
degree: 2
neurons: 8
layers: 8

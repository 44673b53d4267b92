# Networks of the paper's depths as students (its section 5.5). Needs torch.
settings:
  source: ${data.source}
  machine: ${data.destination}
  student: nn
  student.depth: 3,5,10,15,25,50,75,100
  max_iter: 6
  baselines: false
  refit: false
  features: events

# A blend of candidates with and without the teacher, weighted by error on held-out iterations.
name: auto

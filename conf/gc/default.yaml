# Whichever the command or its JVM picks. `collect` runs its workloads under G1 instead.
flags: []

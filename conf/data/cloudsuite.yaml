# Five servers measured at the wall by Canuto, Bosch, Macias and Guitart (UCC 2016).
source: opteron-6140
sources: opteron-6140,opteron-6234,xeon-e5-2640,xeon-x5650
destination: xeon-e5-2650

# A machine of the Lucretius paper's Table 1. The profile is made up, and gives simulated watts.
description: Intel Xeon E5-2630 v4, 2.2 GHz, 40 cores, 2 sockets, 65.8 GB
profile: {idle: 48, peak: 138, curve: 0.85, wake: 8}

# A machine of the Lucretius paper's Table 1. The profile is made up, and gives simulated watts.
description: Intel Xeon Gold 6548Y+, 2.5 GHz, 64 cores, 2 sockets, 380.4 GB
profile: {idle: 280, peak: 470, curve: 1.4, wake: 6}

# A machine of the Lucretius paper's Table 1. The profile is made up, and gives simulated watts.
description: AMD Ryzen 5 1600, 3.6 GHz, 12 cores, 1 socket, 32.8 GB
profile: {idle: 16, peak: 68, curve: 0.7, wake: 4}

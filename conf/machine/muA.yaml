# A machine of the Lucretius paper's Table 1. The profile is made up, and gives simulated watts.
description: Intel Xeon Silver 4316, 2.3 GHz, 40 cores, 1 socket, 65.4 GB
profile: {idle: 72, peak: 152, curve: 0.9, wake: 8}

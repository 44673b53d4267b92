# This machine, collected live. Traces carry its host name. Only meter=simulated reads the profile.
description: this machine
profile: {idle: 30, peak: 110, curve: 0.8, wake: 6}

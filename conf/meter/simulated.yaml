# Made-up watts, from CPU use and the machine's profile.
kind: simulated

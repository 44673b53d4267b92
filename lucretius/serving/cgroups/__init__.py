"""Power by container, pod and systemd unit: whose a cgroup is, its CPU time, and its energy."""

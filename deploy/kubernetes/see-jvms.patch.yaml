# Optional: lets the pod find the node's JVMs, for their main classes and for models of JVM counters.
# It can then read every process and file of the node, which makes it as trusted as root is there.
#   kubectl -n lucretius patch daemonset lucretius --patch-file see-jvms.patch.yaml
spec:
  template:
    spec:
      hostPID: true
      containers:
        - name: lucretius
          securityContext:
            runAsNonRoot: false  # Kubernetes gives added capabilities to root alone
            runAsUser: 0
            capabilities: {drop: [ALL], add: [SYS_PTRACE, DAC_READ_SEARCH]}

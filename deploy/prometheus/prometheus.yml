# For a Prometheus inside the cluster, whose service account may list and watch pods.
rule_files: [rules.yml]
scrape_configs:
  - job_name: lucretius
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [lucretius]}
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance

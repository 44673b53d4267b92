"""Traces from the history that Prometheus keeps of node_exporter."""

# Add this to your Prometheus's settings, and run on each node: wirespeed monitor --listen 0.0.0.0:9400
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: wirespeed
    scrape_interval: 15s
    static_configs:
      - targets: ["gpu-node-1.example:9400", "gpu-node-2.example:9400"]
    # Only for dashboards made for dcgm-exporter, whose spelling of this label promtool objects to.
    metric_relabel_configs:
      - source_labels: [model_name]
        target_label: modelName

# For `promtool test rules`. GPU 0 is full and hot; 1 has just started a job and is at its power limit; 2 leaks.
rule_files: [../../monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_FB_USED{gpu="0"}', values: 44000x40}
      - {series: 'DCGM_FI_DEV_FB_FREE{gpu="0"}', values: 1000x40}
      - {series: 'wirespeed_gpu_throttled{gpu="0",reason="heat, by hardware"}', values: 1x40}
      - {series: 'DCGM_FI_DEV_FB_USED{gpu="1"}', values: 0x20 30000x20}
      - {series: 'DCGM_FI_DEV_FB_FREE{gpu="1"}', values: 45000x20 15000x20}
      - {series: 'wirespeed_gpu_throttled{gpu="1",reason="power limit"}', values: 1x40}
      - {series: 'DCGM_FI_DEV_FB_USED{gpu="2"}', values: 0+700x40}
      - {series: 'DCGM_FI_DEV_FB_FREE{gpu="2"}', values: 45000-700x40}
      - {series: 'wirespeed_gpu_missing{gpu="3",metric="DCGM_FI_DEV_FB_USED"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, gpu) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="GpuMemoryNearlyFull",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuThrottled",gpu="0"}', value: 1}
          - {labels: '{alertname="GpuMemoryRunningOut",gpu="2"}', value: 1}
          - {labels: '{alertname="GpuNotAnswering",gpu="3"}', value: 1}

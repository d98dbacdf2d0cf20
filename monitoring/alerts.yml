groups:
  - name: wirespeed
    rules:
      - alert: GpuMemoryNearlyFull
        expr: DCGM_FI_DEV_FB_FREE / (DCGM_FI_DEV_FB_USED + DCGM_FI_DEV_FB_FREE) < 0.1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.hostname }} has {{ $value | humanizePercentage }} of its memory free"

      # The second line tells a leak from a job that has just started, whose memory rises once.
      - alert: GpuMemoryRunningOut
        expr: >
          predict_linear(DCGM_FI_DEV_FB_FREE[30m], 3600) < 0
          and deriv(DCGM_FI_DEV_FB_FREE[5m]) < 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "At this rate, GPU {{ $labels.gpu }} of {{ $labels.hostname }} is full within an hour"

      # Reaching the power limit is normal for a busy card.
      - alert: GpuThrottled
        expr: avg_over_time(wirespeed_gpu_throttled{reason!="power limit"}[5m]) > 0.1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.hostname }} lowers its clocks: {{ $labels.reason }}"

      - alert: GpuNotAnswering
        expr: wirespeed_gpu_missing{metric="DCGM_FI_DEV_FB_USED"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.hostname }} gives no readings: {{ $labels.reason }}"

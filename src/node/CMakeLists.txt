wirespeed_add_layer(
  node
  IN tools
  USES core
  SOURCES child.cpp sqlite.cpp
          farm/htcondor.cpp farm/slurm.cpp
          load/generator.cpp load/scenario.cpp load/verdict.cpp
          monitor/exporter.cpp monitor/latest.cpp monitor/monitor.cpp monitor/stage_inbox.cpp
          record/energy_meter.cpp record/gpu_history.cpp record/record_reader.cpp record/record_writer.cpp
          record/run.cpp record/series.cpp
          sweeps/limit_guard.cpp sweeps/pack.cpp sweeps/pack_advice.cpp sweeps/power_curve.cpp sweeps/power_sweep.cpp
          sweeps/search.cpp
          telemetry/amd.cpp telemetry/attribution.cpp telemetry/gpu.cpp telemetry/gpu_watch.cpp
          telemetry/kernel_files.cpp telemetry/nvidia_cards.cpp telemetry/nvidia_gpu.cpp telemetry/nvml.cpp
          telemetry/process_tree.cpp telemetry/visible.cpp
  LIBRARIES prometheus-cpp::pull system::sqlite3 Threads::Threads ${CMAKE_DL_LIBS})

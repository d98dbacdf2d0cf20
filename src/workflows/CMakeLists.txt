wirespeed_add_layer(
  workflows
  IN tools
  USES files report sim
  SOURCES monitor.cpp report.cpp
          score.cpp show.cpp simulate.cpp validate.cpp validation/angles.cpp validation/figures.cpp
          validation/landau.cpp validation/page.cpp validation/points.cpp validation/rig.cpp
          inspect.cpp inspection/conclusions.cpp inspection/correlation.cpp inspection/description.cpp
          inspection/figures.cpp inspection/page.cpp inspection/spectrum.cpp inspection/survey.cpp
          inspection/waveform.cpp
          farm/array_writer.cpp farm/attempts.cpp farm/campaign_report.cpp farm/job_history.cpp farm/kit.cpp
          farm/launcher.cpp farm/ledger.cpp farm/other_program.cpp farm/recipe.cpp farm/requests.cpp farm/status.cpp
          farm/submit.cpp farm/submit_job.cpp farm/summary.cpp farm/task.cpp farm/verify.cpp farm/wait.cpp
          farm/worker.cpp
          sizing/bench.cpp sizing/file_trial.cpp sizing/loaded_chain.cpp sizing/power.cpp sizing/tune.cpp
          sizing/tune_command.cpp sizing/tuned.cpp
  LIBRARIES nlohmann_json::nlohmann_json)

parts:
  - log_patching_few
  - log_patching_rest
  - log_patching_fading
  - log_patching_f1
  - log_patching_text
  - log_patching_verdicts
  - log_patching_late
  - log_patching_embedded
  - log_patching_ablation

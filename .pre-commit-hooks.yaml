- id: git-receipt
  name: git receipt
  description: Refuse an unproven tip of a protected branch, and send the receipts along. It misses some pushes; `git receipt init` gates all.
  entry: git-receipt hook pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true

- id: skillbook
  name: skillbook check
  description: Lints the skills, looks for conflicts and replays the scenarios. Builds skillbook on first use.
  entry: skillbook check
  language: rust
  pass_filenames: false
  always_run: true

- id: skillbook-installed
  name: skillbook check
  description: The same, with the skillbook that is on the PATH.
  entry: skillbook check
  language: system
  pass_filenames: false
  always_run: true

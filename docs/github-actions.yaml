# Copy to .github/workflows/skills.yaml. In the repository's variables, set SKILLBOOK_GIT to
# skillbook's git address and SKILLBOOK_REV to the commit that you want to pin.
name: skills

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      SKILLBOOK_GIT: ${{ vars.SKILLBOOK_GIT }}
      SKILLBOOK_REV: ${{ vars.SKILLBOOK_REV }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v4
        id: binary
        with:
          path: ~/.cargo/bin/skillbook
          key: skillbook-${{ runner.os }}-${{ vars.SKILLBOOK_REV }}
      - name: Install skillbook
        if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --no-default-features --git "$SKILLBOOK_GIT" --rev "$SKILLBOOK_REV"
      - name: Say what the pull request changes
        run: skillbook diff --git "origin/$GITHUB_BASE_REF" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Lint, look for conflicts and replay
        if: ${{ !cancelled() }}
        run: skillbook check --format github

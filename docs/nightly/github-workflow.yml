# For .github/workflows/culprit.yml, with culprit.toml at the top of the repository and a URL as
# its [source] repo. It needs a runner of your own that has culprit installed: measurements from
# different machines cannot be compared, and the state has to outlive the job.
name: culprit

on:
  schedule:
    - cron: "0 22 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: culprit

jobs:
  nightly:
    runs-on: [self-hosted, linux]
    timeout-minutes: 600
    steps:
      - uses: actions/checkout@v6

      # The job fails on the night of a new regression. Work left for tomorrow (3) is no failure.
      - name: Search the new commits
        run: culprit nightly --state-dir "$HOME/culprit-state" --max-time 8h || test $? -eq 3

      - name: Collect the reports
        if: ${{ !cancelled() }}
        run: |
          mkdir -p reports
          cp "$HOME/culprit-state/report.html" "$HOME/culprit-state/junit.xml" reports/
          culprit report --state-dir "$HOME/culprit-state" --format markdown >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: culprit-reports
          path: reports

# For .github/workflows/culprit-check.yml, with culprit.toml at the top of the repository and
# repo = "." in its [source]. The runner needs culprit installed. On a shared machine, measure
# instructions rather than times.
name: culprit check

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # HEAD is the pull request merged into its base, and HEAD^ is that base.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2

      - name: Fetch back to the fork, so that the commit can be named
        run: until git merge-base HEAD^1 HEAD^2; do git fetch --deepen 50 origin "$GITHUB_SHA"; done

      - name: Compare with the base
        run: culprit check --base HEAD^ --state-dir "$RUNNER_TEMP/culprit" --format markdown >>"$GITHUB_STEP_SUMMARY"

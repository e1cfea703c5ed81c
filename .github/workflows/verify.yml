# A pull request's records are read as data. The code that checks them is main's.
name: Verify records

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
    paths: [leaderboard/**]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6 # main with the pull request merged in
        with:
          path: proposed
          fetch-depth: 2
          persist-credentials: false
      - name: Nothing else may change with records
        run: git -C proposed diff --exit-code --stat HEAD^1 -- . ':!leaderboard'
      - run: git -C proposed worktree add --detach ../trusted HEAD^1
      - uses: actions/setup-python@v6
        with:
          python-version-file: trusted/.ci/python-version
      - run: make install
        working-directory: trusted
        env:
          PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }}
      - run: .venv/bin/harness verify ../proposed/leaderboard --against leaderboard --get-data --best-effort ${REMOVALS:+--allow-removals}
        working-directory: trusted
        env:
          REMOVALS: ${{ contains(github.event.pull_request.labels.*.name, 'removes-rows') && 'yes' || '' }}

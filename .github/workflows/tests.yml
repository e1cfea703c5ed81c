name: Tests

on:
  push:
    branches: [main]
    paths-ignore: [leaderboard/**]
  pull_request:
    paths-ignore: [leaderboard/**]

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .ci/python-version
      - run: .ci/run
        env:
          PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }}

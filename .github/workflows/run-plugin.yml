# This runs a stranger's code, so it can write nothing and has no secret. It could still fill the
# Actions cache, which is why no workflow here reads that.
name: Run a plugin

on:
  workflow_dispatch:
    inputs:
      source:
        description: Its package, as git+https://HOST/REPOSITORY@COMMIT
        required: true
      acquisition:
        description: The acquisition's name
        required: true
      task:
        description: The task
        default: stdlib-topic
      model:
        description: The model
        default: ngram

permissions:
  contents: read

jobs:
  run:
    runs-on: ${{ vars.GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 1440
    env:
      SOURCE: ${{ inputs.source }}
      ACQUISITION: ${{ inputs.acquisition }}
      TASK: ${{ inputs.task }}
      MODEL: ${{ inputs.model }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .ci/python-version
      - run: make install
        env:
          PIP_EXTRA_INDEX_URL: ${{ !vars.GPU_RUNNER && vars.TORCH_CPU_INDEX || '' }}
      - run: .venv/bin/pip install --constraint constraints.txt -- "$SOURCE"
      - run: .venv/bin/harness check -- "$ACQUISITION"
      - run: .venv/bin/harness data get --if-missing -- "$TASK"
      - run: .venv/bin/harness eval --task "$TASK" --model "$MODEL" --acq "$ACQUISITION"
      # Its rows on the leaderboard, if it has any
      - run: .venv/bin/harness verify leaderboard --acq "$ACQUISITION" --level reproduced --new --best-effort
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results
          path: |
            results
            leaderboard/*/verified.json

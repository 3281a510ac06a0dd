# A job for GitHub Actions. The runner needs a GPU, your program's packages and warptrace.
name: GPU time
on: pull_request
jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, whose first parent is the base
      - run: ci/gate.sh HEAD^ python train.py --steps 200
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate-results
          path: gate-results

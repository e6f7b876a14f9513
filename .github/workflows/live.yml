# The tests reach only stand-ins. This catches an address or a format that upstream has changed.
name: Live services

on:
  schedule:
    - cron: "17 6 * * 6"  # NCBI asks for large jobs at weekends
  workflow_dispatch:

permissions:
  contents: read

concurrency: live-services

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      max-parallel: 1  # the jobs share NCBI's rate limit
      matrix:
        dataset: [genage, cellage, clinvar, clingen, go, gene-probes]
    env:
      DATASET: ${{ matrix.dataset }}
    defaults:
      run:
        shell: bash  # with pipefail
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make install
      - name: Fetch and build
        run: make release
        env:
          NCBI_API_KEY: ${{ secrets.NCBI_API_KEY }}  # optional
      - run: .venv/bin/bioblind verify "out/$DATASET"
      - name: GO's archive holds the files that were pinned
        if: matrix.dataset == 'go'
        run: |
          for role in ontology annotations; do
            pin=$(jq --arg role "$role" '.sources[] | select(.role == $role)' out/go/manifest.json)
            url=$(jq --raw-output .url <<< "$pin")
            [[ $url == https://release.geneontology.org/* ]] || { echo "$role came from $url"; exit 1; }
            curl --fail --silent --show-error --location --retry 5 --output "$role" "$url"
            echo "$(jq --raw-output .sha256 <<< "$pin")  $role" | sha256sum --check
          done

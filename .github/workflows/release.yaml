# Pushing a tag such as v1.2.0 builds a binary for each system, and drafts a release with them.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older Ubuntu, so that the binary runs on an older glibc.
          - {os: ubuntu-22.04, name: linux-x86_64}
          - {os: ubuntu-22.04-arm, name: linux-aarch64}
          - {os: macos-latest, name: macos-aarch64}
          - {os: windows-latest, name: windows-x86_64, extension: .exe}
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      BINARY: skillbook${{ matrix.extension }}
      ARCHIVE: skillbook-${{ matrix.name }}.tar.gz
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --release --locked
      - name: Check the example library with it
        run: '"target/release/$BINARY" check'
      - name: Pack
        run: tar -czf "$ARCHIVE" LICENSE completions -C target/release "$BINARY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ env.ARCHIVE }}

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *.tar.gz SHA256SUMS

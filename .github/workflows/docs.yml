# Builds the site for every pull request, and publishes it from the default branch.
# Once, in the repository's settings: Pages > Source > GitHub Actions.
name: Docs

on:
  push:
    branches: [main, master]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: docs-${{ github.ref }}

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    outputs:
      url: ${{ steps.pages.outputs.base_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - run: pip install '.[docs]'
      - id: pages
        if: github.ref_name == github.event.repository.default_branch
        uses: actions/configure-pages@v6
      - name: Build the site
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
        run: >-
          opwright docs ${SITE_URL:+--url "$SITE_URL"}
          --source-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_SHA"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: build
    if: needs.build.outputs.url != ''
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

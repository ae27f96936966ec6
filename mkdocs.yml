# The manual as a site. `make docs` builds it into build/site.
site_name: dtgrams
site_description: Authorship analysis across languages
site_dir: build/site
# Plain file names, so that the site can be read from disk without a server.
use_directory_urls: false

nav:
  - Start here:
      - Overview: index.md
      - Tutorial: tutorial.md
      - The pipeline's tutorial: pipeline-tutorial.md
      - What can be read: inputs.md
  - Spark users:
      - The pipeline: pipeline.md
      - The lake: lake.md
      - In your own Spark job: spark.md
      - Nightly runs: nightly.md
      - Scheduling and monitoring: monitoring.md
      - Clusters and Databricks: cluster.md
      - A study across subreddits: subreddits.md
      - Speed: speed.md
  - Stylometrists:
      - Cross-validation and pictures: workbench.md
      - Attribution and verification: attribution.md
      - Choosing the words that count: words.md
      - Frequency tables and CoNLL-U: prepared-inputs.md
      - The encoder, and the subject: encoder.md
      - Using dtgrams from Python: python.md
      - Parser models: models.md
      - Methods: methods.md
      - Results: results.md
  - Reference:
      - Python API: reference.md
      - Spark API: reference-spark.md
      - Settings: settings.md
      - Architecture: architecture.md

# `--strict` turns each of these warnings into a failure.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks:
  - docs/site_hooks.py
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: mkdocs
  navigation_depth: 3
  # Pygments colours the code at build time, so that a page fetches nothing from another site.
  highlightjs: false
extra_css:
  - site.css

markdown_extensions:
  - admonition
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as GitHub's, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          # The source is read and not imported, so the build needs neither Spark nor PyTorch.
          paths: [lib]
          options:
            docstring_style: google
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            line_length: 100
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

# `mkdocs build` writes the manual and the API reference to build/site. Any warning fails it.
site_name: hyperjax
site_dir: build/site
strict: true
use_directory_urls: false # so that the pages also work from a folder
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
validation:
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [tables, fenced_code]
hooks: [docs/reference.py]
plugins:
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/reference.py:Docstrings]
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false

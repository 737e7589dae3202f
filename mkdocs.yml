site_name: mtritc
site_description: Fast kernel regression for tables with several targets
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - Which estimator to pick: choosing.md
  - Worked examples:
      - Spectra with replicates: examples/spectra.md
      - Emulating a simulator: examples/simulator.md
      - Forecasting from a spreadsheet: examples/forecast.md
  - Guides:
      - auto.md
      - gaussian-process.md
      - tables.md
      - command-line.md
      - elsewhere.md
      - evaluation.md
      - scale.md
      - MTR-ITC: method.md
      - kernels.md
      - svr.md
  - Reference:
      - reference/estimators.md
      - reference/baselines.md
      - reference/kernels.md
      - reference/saving.md
      - reference/comparing.md
      - reference/steps.md
      - How AutoMTR fits: auto-method.md
      - model-file.md
  - Measurements:
      - measurements/index.md
      - Accuracy: measurements/accuracy.md
      - Performance: measurements/performance.md
      - Large tables: measurements/scale.md
      - GaussianProcess: measurements/gaussian-process.md
      - Support vector regression: measurements/svr.md
      - The command line: measurements/command-line.md
      - The paper's benchmark: measurements/paper.md
  - Development:
      - Contributing: contributing.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # Pygments colours the code, so that no page loads a script from elsewhere
  navigation_depth: 2
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false  # or it imports modules compiled for other processors
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_unknown_params: false  # some entries cover several, or those of a base class
            filters:
              - "!^_"
              - "!^(fit_path|path_point|path_solver|read_rows|search_axes)$"  # for the searches
              - "!^(parts|reserved|terms)$"  # a kernel's, for the estimators
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

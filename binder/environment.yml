# repo2docker installs this on top of its own environment, which has JupyterLab and Notebook 7.4.
# postBuild then installs irlab.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - jupyterlab>=4.4,<4.5  # what Notebook 7.4 needs
  - clang=22.1.0
  - llvm-tools=22.1.0  # opt; it must have clang's exact version
  - pip
  - pip:
      - graphviz==0.21
      - ipywidgets==8.1.9
      - lazy-loader==0.6
      - matplotlib==3.11.2
      - networkx==3.6.1
      - pygments==2.21.1
      - pygraphviz==2.0.4  # its wheel needs the libraries in apt.txt
      - z3-solver==5.5.0.0

# For `binding: pykaldi`. Its only working wheel is for CPython 3.7 on Linux x86-64.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.7
  - numpy=1.21.6
  - pip
  - pip:
      - pykaldi==0.2.1

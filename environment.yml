name: tdsv
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13  # the latest for which kalpy and pynini have builds
  - kaldi=5.5.1172=cpu*
  - kalpy=0.9.0
  - pynini=2.1.7
  - av=17.0.0  # its wheels hold GPL code
  - ffmpeg=8.1.1=lgpl*  # the default build is GPL
  - conda=26.5.0  # Snakemake needs it for --sdm conda
  - libarchive=*=lgpl*  # for conda; the default build is GPL
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - pysoundfile=0.14.0
  - scipy=1.18.1
  - pip
  - pip:
      - jsonschema==4.26.0
      - kaldi-io==0.9.8
      - numba==0.68.1
      - numpy==2.5.5  # the latest that Numba allows
      - onnx==1.24.0  # to convert the pretrained weights
      - onnxruntime==1.32.0
      - pandas==3.1.2
      - pocketsphinx==5.1.1  # for its copy of CMUdict
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - rich==15.0.0
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - soxr==1.2.0
      - threadpoolctl==3.8.0  # for the benchmarks
      - praat-parselmouth==0.4.7  # GPL; only the demo corpus uses it
      # The service
      - fastapi==0.171.0
      - fastapi-offline==1.7.7  # its API docs, without a CDN
      - python-multipart==0.0.38
      - uvicorn==0.59.1
      # Tests and checks
      - httpx==0.29.0
      - hypothesis==6.179.0
      - import-linter==2.18
      - mypy==2.5.0
      - playwright==1.66.1  # drives the system's Chromium
      - pytest==9.2.0
      - pytest-xdist==3.9.0
      - ruff==0.17.8
      - types-PyYAML==6.0.12.20261230

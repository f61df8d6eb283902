# Another language: strings of Arabic digits, with a phone set and a lexicon of their own.
#   ./run.sh --configfile conf/arabic.yaml --config corpora=DIR
name: arabic
sample_rate: 8000
corpus:
  kind: arabic-speech-commands
  slip_trials: true
systems: [mllr-tnorm-state, default]

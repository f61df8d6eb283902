# The bundle of `./run.sh serve`, for real people: an4.yaml's `default`, but trained on all of AN4's
# speakers, so it has no trials. LibriSpeech's dev-clean stays out, for testing.
#   ./run.sh verifier --configfile conf/verifier.yaml --config corpora=DIR
# A corpus that is not in DIR is fetched there.
name: verifier
sample_rate: 8000
corpus:
  kind: an4
  trials: false
systems: [default]

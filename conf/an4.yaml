# Real speech: CMU AN4, with models trained on speechocean762's adults, a part of LibriSpeech's
# train-clean-5, and AN4's cohort.
#   ./run.sh --configfile conf/an4.yaml --config corpora=DIR
# A corpus that is not in DIR is fetched there.
name: an4
sample_rate: 8000
corpus:
  kind: an4
systems: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]

# Enrolment and test from different sessions: LibriSpeech's dev-clean, across chapters. Training
# set and cohort are those of an4.yaml, so the two share all that is trained.
#   ./run.sh --configfile conf/librispeech.yaml --config corpora=DIR
name: librispeech
sample_rate: 8000
corpus:
  kind: librispeech
systems: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]

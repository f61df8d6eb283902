# The second development protocol: read sentences by speechocean762's adults, who are split
# into background, cohort and evaluation speakers.
#   ./run.sh --configfile conf/speechocean762.yaml --config corpora=DIR
name: speechocean762
sample_rate: 8000
corpus:
  kind: speechocean762
systems: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]

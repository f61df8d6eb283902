# What ./run.sh does with no options. The voices are synthetic: they show that everything
# works, and say nothing about accuracy.
name: demo
sample_rate: 8000
corpus:
  kind: demo
systems: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]

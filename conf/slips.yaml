# Trials in which the true speaker replaces, drops, adds or swaps one word of the prompt.
#   ./run.sh --configfile conf/an4.yaml conf/slips.yaml --config corpora=DIR
corpus:
  slip_trials: true
systems: [default]

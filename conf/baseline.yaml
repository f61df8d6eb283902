# A pretrained embedding as a system from elsewhere, and fused with the paper's system.
# After a run of conf/an4.yaml:
#   .conda/bin/python -m benchmarks.embed an4 exp/an4/embeddings.ark
#   ./run.sh --configfile conf/an4.yaml conf/baseline.yaml --config corpora=DIR
systems: [mllr-tnorm-state, embedding, both, default]
define:
  embedding: {embeddings: exp/an4/embeddings.ark}
  both: {fusion: [mllr-tnorm-state, embedding]}

# Toledano et al. on the licensed corpora. Set the two paths; then this gives every table of
# the slides, each beside the published one, in exp/yoho/report.html:
#   ./run.sh toledano --configfile conf/yoho.yaml
name: yoho
sample_rate: 8000
corpus:
  kind: yoho
  path: corpora/yoho  # holds enroll/ and verify/, and if you have one, spk2gender
  train: {kind: timit, path: corpora/timit}  # holds TRAIN/
systems: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]
define:
  mllr-by-size: &published_sizes {adaptation: {utterances: [6, 24, 96]}}
  baum-welch-by-size: *published_sizes

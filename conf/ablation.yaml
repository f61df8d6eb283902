# The mixtures of `default`, and the same with one part taken out. Add it to any experiment:
#   ./run.sh --configfile conf/an4.yaml conf/ablation.yaml
systems: [voice-mean, with-plain-mean, with-tnorm-scale, with-mel-scale, with-listed-cohort]
define:
  with-plain-mean: {extends: voice-mean, adaptation: {recenter: false}}
  with-tnorm-scale: {extends: voice-mean, normalization: {scale: true}}
  with-mel-scale: {extends: voice-mean, features: {corner_hz: 700}}
  with-listed-cohort: {extends: voice-mean, normalization: {training_speakers: 0}}

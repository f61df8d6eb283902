# From the paper's system to `default`, one part at a time. Add it to any experiment:
#   ./run.sh --configfile conf/an4.yaml conf/ablation.yaml
systems: [mllr-tnorm-state, with-map, with-detail, with-noise-floor, with-more-cohort, voice-mean,
          voice-level, default]
define:
  with-map:
    extends: mllr-tnorm-state
    adaptation: {min_frames: 0, prior: 400, relevance: 5}
  with-detail:
    extends: with-noise-floor
    features: {noise_floor_db: null}
  with-noise-floor:
    extends: with-more-cohort
    normalization: {warps: [], training_speakers: 0}
  with-more-cohort:
    extends: voice-mean
    normalization: {nearest: null}

# The systems that every experiment can name. An experiment's `define` adds to them or changes
# them. docs/settings.md lists the settings; a list of values makes a grid.

# Toledano et al., but for the shared alignment.
mllr:
  features: {kind: mfcc, cepstra: 13, deltas: 2, normalize: mean}
  base: {kind: hmm, gaussians: 40}
  adaptation: {kind: mllr, classes: 2, min_frames: 100}
  alignment: shared
  silence: removed  # sc2; `kept` gives sc1
mllr-tnorm-utterance: {extends: mllr, normalization: {kind: tnorm, unit: utterance}}
mllr-tnorm-phone: {extends: mllr, normalization: {kind: tnorm, unit: phone}}
mllr-tnorm-state: {extends: mllr, normalization: {kind: tnorm, unit: state}}
# The same three levels with Z-Norm, S-Norm and adaptive S-Norm, which are in neither paper.
mllr-znorm-utterance: {extends: mllr, normalization: {kind: znorm, unit: utterance}}
mllr-znorm-phone: {extends: mllr, normalization: {kind: znorm, unit: phone}}
mllr-znorm-state: {extends: mllr, normalization: {kind: znorm, unit: state}}
mllr-snorm-utterance: {extends: mllr, normalization: {kind: snorm, unit: utterance}}
mllr-snorm-phone: {extends: mllr, normalization: {kind: snorm, unit: phone}}
mllr-snorm-state: {extends: mllr, normalization: {kind: snorm, unit: state}}
mllr-asnorm-utterance: {extends: mllr-snorm-utterance, normalization: {nearest_share: 0.5}}
mllr-asnorm-phone: {extends: mllr-snorm-phone, normalization: {nearest_share: 0.5}}
mllr-asnorm-state: {extends: mllr-snorm-state, normalization: {nearest_share: 0.5}}
# Matsui and Furui's pooled models under Toledano's MLLR.
mllr-pooled-a: {extends: mllr, normalization: {kind: pooled-a}}
mllr-pooled-b: {extends: mllr, normalization: {kind: pooled-b}}
baum-welch: {extends: mllr, base: {gaussians: 1}, adaptation: {kind: baum-welch, passes: 1}}

# Matsui and Furui, text-independent.
gmm:
  features: {kind: lpcc, cepstra: 16}
  base: {kind: gmm, gaussians: 64}
  adaptation: {kind: baum-welch, passes: 4}
  silence: kept
  normalization: {kind: none, subtract_base: false}
gmm-posterior: {extends: gmm, normalization: {kind: posterior}}
gmm-posterior-whole: {extends: gmm-posterior, normalization: {likelihood: whole}}
gmm-pooled-a: {extends: gmm, normalization: {kind: pooled-a, gaussians: 256}}
gmm-pooled-b: {extends: gmm, normalization: {kind: pooled-b, gaussians: 64}}

# Matsui and Furui, text-prompted.
tied:
  extends: gmm
  base: {kind: tied, gaussians: 256}
  adaptation: {kind: map, relevance: 8, weight_relevance: 8}
  alignment: own
tied-posterior: {extends: tied, normalization: {kind: posterior}}
tied-posterior-whole: {extends: tied-posterior, normalization: {likelihood: whole}}
tied-pooled-a: {extends: tied, normalization: {kind: pooled-a, gaussians: 256}}
tied-pooled-b: {extends: tied, normalization: {kind: pooled-b, gaussians: 64}}

# The default: three streams on one alignment, with a check of the words, calibrated.
default: {fusion: [voice-mean, voice-embedding, voice-pitch]}
# It aligns, and judges the words. The usual beam often loses the best path in accented speech.
default-aligner:
  features: {kind: mfcc, cepstra: 13, deltas: 2, normalize: loud-mean, band_floor_db: 30,
             min_voiced_s: 0.06, pause_margin_s: 0.3, clean: true, augmented_share: 0.5}
  base: {kind: hmm, gaussians: 24, align_beam: 30, pause_noise: 0.01}
# Removing the cepstral mean removes the microphone, and with it some of the voice. Some lines pass
# nothing above 3200 Hz, and an empty band that both sides share would pass for a shared voice.
voice-mean:
  features: {kind: mfcc, cepstra: 21, mel_bands: 34, corner_hz: 4000, highest_hz: 3200, deltas: 1,
             normalize: loud-mean, band_floor_db: 33,
             pause_margin_s: 0.3, clean: true, augmented_share: 0.5}
  aligner: default-aligner
  base: {kind: hmm, gaussians: 12}
  adaptation: {kind: mllr, classes: 2, min_frames: 0, prior: 400, relevance: 5, recenter: true}
  normalization: {kind: tnorm, unit: state, scale: false, duration_power: 0.5, nearest: 12,
                  training_speakers: 80}
voice-embedding: {kind: embedding}
voice-pitch: {kind: pitch}
# It keeps the microphone, and so suits only speech that is all from the cohort's.
voice-level: {extends: voice-mean, features: {normalize: level}, adaptation: {recenter: false}}

# The grids of the studies in studies.yaml. The slides give every model its own alignment.
# Scores without T-Norm are hardly moved by a narrower beam, so the large grids use one.
mllr-by-size: {extends: mllr, alignment: own, beam: 40, adaptation: {utterances: [2, 4, 6]}}
baum-welch-by-size: {extends: baum-welch, alignment: own, beam: 40, adaptation: {utterances: [2, 4, 6]}}
baum-welch-grid:
  extends: baum-welch
  alignment: own
  beam: 40
  base: {gaussians: [1, 2, 3, 4, 5]}
  adaptation: {utterances: 6, passes: [1, 4]}
mllr-grid:
  extends: mllr
  alignment: own
  beam: 40
  base: {gaussians: [5, 10, 20, 40, 80]}
  adaptation: {utterances: 6, classes: [1, 2, 4, 8, 16, 32]}
mllr-own: {extends: mllr, alignment: own}
tnorm-by-cohort:
  extends: mllr-own
  normalization: {kind: tnorm, unit: [utterance, phone, state], models_per_speaker: [1, null]}
raw-summary: {extends: mllr, alignment: [own, shared], adaptation: {classes: [2, 8]}}
tnorm-summary:
  extends: raw-summary
  normalization: {kind: tnorm, unit: [utterance, phone, state], models_per_speaker: 1}
gmm-highest:
  extends: gmm-posterior
  normalization: &highest
    highest: [1, 2, 3, 5, 10, 15, null]
    include_claimed: [true, false]
    combine: [log-of-sum, sum-of-logs]
tied-highest: {extends: tied-posterior, normalization: *highest}

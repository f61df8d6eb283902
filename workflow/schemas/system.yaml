# A system's settings with their defaults, which are those of Toledano et al.
# Each part has a `kind`, which selects the rest of its settings; the first is the default.
parts:
  features:
    mfcc:
      cepstra: {type: integer, minimum: 2, default: 13}
      mel_bands: {type: integer, minimum: 3, maximum: 64, default: 23}
      deltas: {enum: [0, 1, 2], default: 2}
      normalize: {enum: [mean, level, none], default: mean}
      noise_floor_db: &optional {type: [number, "null"], exclusiveMinimum: 0, default: null}
      min_voiced_s: &min_voiced_s {type: number, minimum: 0, default: 0}
      pause_margin_s: &margin {type: [number, "null"], minimum: 0.05, default: null}
    lpcc:
      cepstra: {type: integer, minimum: 2, maximum: 64, default: 16}
      deltas: {enum: [0, 1, 2], default: 0}
      normalize: {enum: [mean, none], default: none}
      noise_floor_db: *optional
      min_voiced_s: *min_voiced_s
      pause_margin_s: *margin
  base:
    hmm:
      gaussians: {type: integer, minimum: 1, maximum: 80, default: 40}
    gmm:
      gaussians: {type: integer, minimum: 1, maximum: 2048, default: 64}
    tied:
      gaussians: {type: integer, minimum: 1, maximum: 2048, default: 256}
  adaptation:
    mllr:
      utterances: &utterances {type: [integer, "null"], minimum: 1, default: null}
      classes: {type: integer, minimum: 1, maximum: 32, default: 2}
      min_frames: {type: number, minimum: 0, default: 100}
      prior: {type: number, minimum: 0, default: 0}
      relevance: *optional
      weight_relevance: *optional
    map:
      utterances: *utterances
      relevance: {type: number, exclusiveMinimum: 0, default: 8}
      weight_relevance: *optional
    baum-welch:
      utterances: *utterances
      passes: {type: integer, minimum: 1, default: 1}
      update:
        type: array
        items: {enum: [weights, means, variances]}
        minItems: 1
        default: [weights, means, variances]
  normalization:
    none:
      subtract_base: {type: boolean, default: true}
    tnorm:
      unit: {enum: [utterance, phone, state], default: state}
      models_per_speaker: {type: [integer, "null"], minimum: 1, default: null}
      nearest: {type: [integer, "null"], minimum: 3, default: null}
      warps: {type: array, items: {type: number, minimum: 0.8, maximum: 1.25}, default: []}
      training_speakers: {type: integer, minimum: 0, default: 0}
    posterior:
      highest: {type: [integer, "null"], minimum: 1, default: null}
      include_claimed: {type: boolean, default: true}
      combine: {enum: [log-of-sum, sum-of-logs], default: log-of-sum}
    pooled-a:
      gaussians: {type: integer, minimum: 1, maximum: 2048, default: 256}
    pooled-b:
      gaussians: {type: integer, minimum: 1, maximum: 2048, default: 64}
settings:
  aligner: {type: [string, "null"], default: null}
  alignment: {enum: [shared, own], default: shared}
  beam: {type: number, exclusiveMinimum: 0, default: 100}
  silence: {enum: [removed, kept], default: removed}
fusion:
  fusion: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  hold_out: {type: boolean, default: true}

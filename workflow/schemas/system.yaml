# A system's settings with their defaults, which are those of Toledano et al.
# Each part has a `kind`, which selects the rest of its settings; the first is the default.
# The kinds of `normalization` are declared with their code, in tdsv/scoring/normalizations.py.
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
      align_beam: *optional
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
settings:
  aligner: {type: [string, "null"], default: null}
  alignment: {enum: [shared, own], default: shared}
  beam: {type: number, exclusiveMinimum: 0, default: 100}
  silence: {enum: [removed, kept], default: removed}
fusion:
  fusion: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  hold_out: {type: boolean, default: true}

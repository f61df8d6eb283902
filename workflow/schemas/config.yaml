# The keys of an experiment. `corpus` is in corpus.yaml, and the systems' settings in system.yaml.
type: object
additionalProperties: false
required: [name, corpus]
properties:
  name:
    description: Outputs go to data/<name>/ and exp/<name>/.
    type: string
    pattern: '^\w[\w.+-]*$'
  corpus: {type: object}
  corpora:
    description: Where open corpora are looked for, and fetched to.
    type: string
    default: corpora
  sample_rate: {type: integer, minimum: 8000, maximum: 48000, default: 8000}
  binding: {enum: [kalpy, pykaldi], default: kalpy}
  lexicon:
    description: Files of "WORD P H O N E S", added to CMUdict.
    type: array
    items: {type: string}
    default: []
  allow_wav_commands: {type: boolean, default: false}
  skip_bad_audio:
    description: Leave out utterances whose audio cannot be read, and count them in the report.
    type: boolean
    default: false
  seed: {type: integer, minimum: 0, default: 0}
  shards:
    description: Jobs for each stage and set; null means about one for each hour of speech.
    type: [integer, "null"]
    minimum: 1
    default: null
  protocol: {enum: [main, registered, full], default: main}
  false_accept_percent:
    description: The false-accept rate for which calibrated systems set their threshold.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 100
    default: 1.0
  systems:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
    default: [mllr, mllr-tnorm-utterance, mllr-tnorm-phone, mllr-tnorm-state, default]
  define:
    description: New systems, or changes to those of conf/systems.yaml.
    type: object
    propertyNames: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.+-]*$'}
    additionalProperties: {type: object}
    default: {}

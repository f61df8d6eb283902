$schema: "https://json-schema.org/draft/2020-12/schema"
description: The speech that an experiment trains and is evaluated on. See docs/corpora.md.
type: object
required: [kind]
properties:
  kind:
    description: kaldi for your own data, or the name of a built-in corpus.
    enum: [kaldi, an4, speechocean762, yoho, demo]
  train:
    description: >-
      Speech for the speaker-independent models, in place of the corpus's default: one item or a
      list, each a Kaldi data directory, {kind: timit, path: DIR} or {kind: speechocean762}.
    if: {type: array}
    then:
      minItems: 1
      items: &training
        type: [string, object]
        minLength: 1
        required: [kind]
        properties:
          kind: {enum: [timit, speechocean762]}
        allOf:
          - if: {required: [kind], properties: {kind: {const: timit}}}
            then:
              required: [path]
              additionalProperties: false
              properties:
                kind: true
                path: {description: The folder that holds TIMIT's TRAIN., type: string}
          - if: {required: [kind], properties: {kind: {const: speechocean762}}}
            then:
              additionalProperties: false
              properties: {kind: true}
    else: *training

allOf:
  - if: {required: [kind], properties: {kind: {const: kaldi}}}
    then:
      required: [train]
      dependentRequired:
        enroll: [eval, trials]
        trials: [eval, enroll]
        cohort: [eval]
      additionalProperties: false
      properties:
        kind: true
        train: true
        eval:
          description: A Kaldi data directory with every utterance that the three lists name.
          type: string
        enroll:
          description: The speakers to verify, as rows of "model utt utt ...".
          type: string
        cohort:
          description: Impostor models, in the same form. Their speakers are in no trial.
          type: string
        trials:
          description: Rows of "model utt target|nontarget|wrong-text [prompt]".
          type: string

  - if: {required: [kind], properties: {kind: {enum: [an4, speechocean762]}}}
    then:
      additionalProperties: false
      properties:
        kind: true
        train: true
        one_word_trials: &one_word_trials
          description: >-
            Give each target trial a second wrong-text trial, whose prompt has one word replaced
            (default false).
          type: boolean
        slip_trials: &slip_trials
          description: >-
            Add wrong-text trials in which a word is replaced, dropped, added or swapped
            (default false).
          type: boolean

  - if: {required: [kind], properties: {kind: {const: yoho}}}
    then:
      required: [path]
      additionalProperties: false
      properties:
        kind: true
        train: true
        one_word_trials: *one_word_trials
        slip_trials: *slip_trials
        path:
          description: The folder that holds YOHO's enrolment and verification folders.
          type: string
        enroll_folder:
          description: The enrolment folder, below path (default enroll, in any case).
          type: string
        verify_folder:
          description: The verification folder, below path (default verify, in any case).
          type: string
        spk2gender:
          description: Rows of "speaker m|f" (default spk2gender in path, if it is there).
          type: string
        cohort_speakers: &cohort_speakers
          description: Speakers set aside as the cohort (default 20; in the demo 10).
          type: integer
          minimum: 0
        impostor_utterances: &impostor_utterances
          description: >-
            How many utterances of each other speaker a model meets (default 1; in the demo 10).
          type: integer
          minimum: 1

  - if: {required: [kind], properties: {kind: {const: demo}}}
    then:
      additionalProperties: false
      properties:
        kind: true
        train: true
        one_word_trials: *one_word_trials
        slip_trials: *slip_trials
        cohort_speakers: *cohort_speakers
        impostor_utterances: *impostor_utterances
        train_speakers: {description: Training speakers (default 20)., type: integer, minimum: 1}
        train_phrases:
          description: Utterances of each training speaker (default 20).
          type: integer
          minimum: 2
          maximum: 1000
        speakers:
          description: Evaluation speakers, the cohort included (default 24; YOHO has 138).
          type: integer
          minimum: 2
        enroll_sessions:
          description: Enrolment sessions of each speaker (default 4, as in YOHO).
          type: integer
          minimum: 1
        enroll_phrases:
          description: Phrases in an enrolment session (default 6; YOHO has 24).
          type: integer
          minimum: 1
          maximum: 1000
        verify_sessions:
          description: Verification sessions of each speaker (default 5; YOHO has 10).
          type: integer
          minimum: 1
        verify_phrases:
          description: Phrases in a verification session (default 4, as in YOHO).
          type: integer
          minimum: 1
          maximum: 1000

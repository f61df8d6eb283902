# Every kind of simulated channel, shared by enrolment and test, and on the test side alone.
#   ./run.sh --configfile conf/an4.yaml conf/conditions.yaml --config corpora=DIR
conditions:
  [equalizer-both, telephone-both, codec-both, noise-both, room-both, distortion-both,
   equalizer-test, telephone-test, codec-test, noise-test, room-test, distortion-test]
condition_utterances: 4  # of each speaker; null tests them all
systems: [default]

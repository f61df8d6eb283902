"""Everything that touches Kaldi: features, speaker-independent training, forced alignment."""

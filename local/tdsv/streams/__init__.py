"""Each kind of stream, and how a fusion of them and its speakers are stored."""

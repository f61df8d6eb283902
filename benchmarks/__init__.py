"""tdsv beside stock Kaldi and against its own goals: see docs/speed.md."""

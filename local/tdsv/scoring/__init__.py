"""From frame log-likelihoods to normalized, fused and calibrated scores."""

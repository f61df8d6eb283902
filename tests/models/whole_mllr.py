from tdsv.speaker.mllr import estimate_shifts, shifted


def mllr(base, statistics, tree, min_frames, prior):
    return shifted(base, tree, estimate_shifts(base, statistics, tree, min_frames, prior))

"""Where things are, from the audio to the scores.

A folder of exp/shared is named by a digest of all that it is made from: its stage's code, its
settings and the folders before it. A rule gets the settings back from that key, with `spec`.
"""


@plain_errors()
def spec(wildcards):
    """A job on a cluster starts from its output's name, before anything has been named."""
    for study in "", *CONFIG.conditions, *further_seeds(), *studies():
        if wildcards.key not in shared.specs:
            with suppress(InputError):  # the data need not serve every study
                name_all_of(study)
    if wildcards.key not in shared.specs:
        raise InputError(f"No system of this experiment has a folder '{wildcards.key}'.")
    return shared.specs[wildcards.key]


def name_all_of(study):
    """Naming the last folders names all those before them."""
    found = experiment().lineup(study)
    if not experiment().has_trials:
        return [fusion_dir(default_system()), calibration_file(default_system())]
    lineups = found, Lineup(found.protocol, timed(study) if study in studies() else {})
    return [scored_shards(each, name) for each in lineups for name in each.systems]


def data_file(*parts):
    """A file of data/<name>. There is none in a dry run whose corpus is yet to come."""
    return DATA.joinpath(*parts) if experiment().summary else []


@cache
def prepared(set_name, name):
    """The shared copy of such a file. Its name follows its content, so its age means nothing."""
    path = data_file(set_name, name)
    return ancient(shared.copy_of(path)) if path else []


def shards(set_name, only=None):
    return [only] if only else experiment().shards(set_name)


def in_shards(folder, set_name, *suffixes, only=None):
    return [folder / f"{set_name}.{n}{end}" for n in shards(set_name, only) for end in suffixes]


def augmentation(front_end, set_name):
    return CONFIG.augmentation if front_end.augmented_share and set_name == "train" else ()


def unstored_deltas(front_end, set_name):
    """Augmented training sets are the largest files, so those who read them add the differences."""
    return front_end.deltas if augmentation(front_end, set_name) else 0


@cache
def features_dir(front_end, set_name):
    settings = [front_end, augmentation(front_end, set_name), CONFIG.sample_rate, CONFIG.binding]
    settings += [shards(set_name)]
    made_from = [code("compute_features"), settings, prepared(set_name, "audio.json")]
    return shared.folder("features", front_end.kind, front_end, made_from)


def feature_files(front_end, set_name, only=None):
    return in_shards(features_dir(front_end, set_name), set_name, ".ark", only=only)


class Training(NamedTuple):
    model: AcousticModel
    aligner: AcousticModel | None  # another model, on whose alignments it is trained


@cache
def model_dir(model, aligner=None):
    """HMMs that are their own aligner start flat, and a model of one state needs no aligner."""
    aligner = None if aligner == model or model.base.kind == "gmm" else aligner
    made_from = [
        code("train_base"),
        model.base,
        features_dir(model.features, "train"),
        prepared("train", "cases.json"),
        prepared("lang", "phones.txt"),
        aligner and alignments_dir(aligner, "train"),
    ]
    if model.base.kind == "tied":
        made_from += [code("tie_mixtures"), model_dir(codebook_of(model))]
    label = f"{model.base.kind}{model.base.gaussians}"
    return shared.folder("models", label, Training(model, aligner), made_from)


def codebook_of(tied):
    return tied.but(base=Gmm(**tied.base.model_dump(exclude={"kind"})))


def base_file(system):
    return model_dir(system.model, system.aligner) / "base.npz"


@cache
def alignments_dir(aligner, set_name):
    speech = [features_dir(aligner.features, set_name), prepared(set_name, "cases.json")]
    made_from = [code("force_align"), model_dir(aligner), speech]
    return shared.folder("alignments", f"hmm{aligner.base.gaussians}", aligner, made_from)


def alignment_files(aligner, set_name, only=None):
    """For each shard, its transition-ids and its words' lengths; nothing without an aligner."""
    if not aligner:
        return []
    return in_shards(alignments_dir(aligner, set_name), set_name, ".ark", ".words.ark", only=only)


def speech_dirs(system, set_name):
    aligned = system.aligner and alignments_dir(system.aligner, set_name)
    return [features_dir(system.features, set_name), aligned]


def speaker_files(system, set_name):
    speech = [prepared(set_name, "models"), speech_dirs(system, set_name)]
    made_from = [code("adapt"), system.adaptation, base_file(system), speech]
    folder = shared.folder("speakers", system.adaptation.kind, system, made_from)
    return in_shards(folder, set_name, ".npy")


def warped_feature_files(system):
    warps = system.normalization.get("warps", [])
    front_ends = [system.features.but(warp=float(warp)) for warp in warps]
    return [path for front_end in front_ends for path in feature_files(front_end, "cohort")]


def cohort_files(system):
    """The listed cohort's models and any further ones, if the normalization needs a cohort."""
    if needs(system) != "cohort":
        return []
    listed = speaker_files(system, "cohort")
    if not system.has_extra_cohort:
        return listed
    further = [warped_feature_files(system), system.normalization.get("training_speakers")]
    made_from = [code("adapt_extra_cohort"), listed, further]
    folder = shared.folder("speakers", system.adaptation.kind, system, made_from)
    return [*listed, folder / "extra-cohort.npy"]


def initial_pooled_file(system):
    one_state = Gmm(gaussians=system.normalization["gaussians"], seed=system.base.seed)
    return model_dir(system.model.but(base=one_state)) / "base.npz"


def pooled_file(system, protocol):
    method, enroll = system.normalization.kind, f"{protocol}-enroll"
    speech = [prepared(enroll, "models"), features_dir(system.features, enroll)]
    settings = [method, system.adaptation.utterances]
    made_from = [code("pool"), settings, initial_pooled_file(system), speech]
    return shared.folder("speakers", method, system, made_from) / f"{protocol}.npz"


def strangers_lists():
    """The cohort's and the training speakers' speech, on which a fusion may be fitted."""
    return {
        "audio": prepared("cohort", "audio.json"),
        "cases": prepared("cohort", "cases.json"),
        "training_audio": prepared("train", "audio.json"),
        "training_cases": prepared("train", "cases.json"),
    }


@cache
@plain_errors()
def network_file(embedding):
    if embedding.network:
        return ancient(shared.network(Path(embedding.network).expanduser()))
    made_from = [code("convert_resemblyzer")]
    return shared.folder("models", "resemblyzer", None, made_from) / "network.onnx"


def backend_file(embedding):
    settings = [embedding.bands, embedding.window_frames, CONFIG.augmentation, CONFIG.sample_rate]
    made_from = [code("train_embedding"), settings, network_file(embedding), strangers_lists()]
    return shared.folder("models", "embedding", embedding, made_from) / "backend.npz"


def trained_files(stream):
    """What a stream's `load` finds in its folder, by name. A kind that is trained adds its own."""
    if isinstance(stream, MixtureSystem):
        return {"base": base_file(stream), "cohort": cohort_files(stream)}
    if isinstance(stream, Embedding):
        backend = backend_file(stream)
        examples = backend.with_name("examples.npz")
        return {"network": network_file(stream), "backend": backend, "examples": examples}
    return {}


def stream_dir(stream):
    # With the training audio, only experiments that take turns can share an untrained stream.
    made_from = [code("link_files"), stream, trained_files(stream), prepared("train", "audio.json")]
    return shared.folder("streams", stream.kind, stream, made_from) / "stream"


def phone_network_file(system):
    if not system.phone_network:
        return []
    speech = [prepared("train", "audio.json"), prepared("cohort", "audio.json")]
    settings = [CONFIG.augmentation, CONFIG.sample_rate]
    made_from = [code("train_phone_network"), settings, model_dir(system.aligner), speech]
    return shared.folder("models", "phone-network", system.aligner, made_from) / "network.npz"


def fusion_dir(system):
    streams = list(map(stream_dir, system.fusion))
    lexicon = prepared("lang", "lexicon.txt")
    aligner = [model_dir(system.aligner), phone_network_file(system)]
    made_from = [code("link_files"), aligner, streams, lexicon]
    return shared.folder("fusions", "fusion", system, made_from) / "fusion"


def held_out_fusion_dirs(system):
    """For each calibration fold, the fusion as trained without that fold's speakers."""
    return [fusion_dir(system.trained_without(f.without)) for f in experiment().folds(system)]


def lists_of(set_name):
    return [prepared(set_name, name) for name in ("models", "audio.json", "cases.json")]


def calibration_trial_files(system):
    folds = [experiment().folds(system), held_out_fusion_dirs(system)]
    made_from = [code("calibration_trials"), folds, strangers_lists(), CONFIG.augmentation]
    folder = shared.folder("scoring", "trials", system, made_from)
    return [folder / f"{shard}.trials.npz" for shard in shards("cohort")]


def calibration_file(system):
    made_from = [code("calibrate"), calibration_trial_files(system)]
    return shared.folder("scoring", "calibration", system, made_from) / "calibration.json"


def voice_files(system, set_name, suffix=".npy"):
    made_from = [code("enroll_fusion"), fusion_dir(system), lists_of(set_name), shards(set_name)]
    return in_shards(shared.folder("voices", "fusion", system, made_from), set_name, suffix)


def mixture_inputs(systems, protocol, shard):
    """For scoring a shard by systems that differ in their normalization alone."""
    first, test, enrolled = systems[0], f"{protocol}-test", experiment().enrolled_in(protocol)
    return {
        "features": feature_files(first.features, test, shard)[0],
        "aligner_features": feature_files((first.aligner or first).features, test, shard)[0],
        "alignments": alignment_files(first.aligner, test, shard),
        "base": base_file(first),
        "speakers": speaker_files(first, f"{enrolled}-enroll"),
        "cohort": max(map(cohort_files, systems), key=len),
        "pooled": [pooled_file(each, enrolled) for each in systems if needs(each) == "pooled"],
    }


def scoring_inputs(systems, protocol, shard):
    """Those beside the shard's lists. A fusion starts from the audio, as `tdsv verify` does."""
    first, *_ = systems = list(systems.values())
    if isinstance(first, MixtureSystem):
        is_heard = any(map(hears_cohort, systems))
        return {
            "phones": prepared("lang", "phones.txt"),
            "cohort_features": feature_files(first.features, "cohort") if is_heard else [],
            "cohort_alignments": alignment_files(first.aligner, "cohort") if is_heard else [],
            **mixture_inputs(systems, protocol, shard),
        }
    return {
        "fusion": fusion_dir(first),
        "calibration": calibration_file(first),
        "voices": voice_files(first, f"{experiment().enrolled_in(protocol)}-enroll"),
        "pykaldi": PYKALDI,
    }


def scoring_call(systems, shard):
    name, first = next(iter(systems.items()))
    if isinstance(first, MixtureSystem):
        return call("score_mixtures", systems=systems)
    return call("score_fusion", name=name, shard=shard)


def scored_shards(lineup, name):
    systems, test = lineup.scored_with(name), f"{lineup.protocol}-test"
    lists = [prepared(test, each) for each in ("audio.json", "cases.json", "claims.json")]
    shard = shards(test)[0]
    models = scoring_inputs(systems, lineup.protocol, shard)
    made_from = [scoring_call(systems, shard), models, lists]
    folder = shared.folder("scoring", min(systems), systems, made_from)
    return [folder / f"{lineup.protocol}.{shard}.npz" for shard in shards(test)]

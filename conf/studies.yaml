# Each study is a target, and so is each paper: ./run.sh mllr-grid, ./run.sh toledano.
# Its systems are in systems.yaml. `full` is YOHO with no speaker set aside as cohort;
# on other corpora it means `main`.
enrollment-size: {paper: toledano, protocol: full, systems: [mllr-by-size, baum-welch-by-size]}
baum-welch-grid: {paper: toledano, protocol: full, systems: [baum-welch-grid]}
mllr-grid: {paper: toledano, protocol: full, systems: [mllr-grid]}
cohort-size: {paper: toledano, protocol: main, systems: [mllr-own, tnorm-by-cohort]}
tnorm: {paper: toledano, protocol: main, systems: [raw-summary, tnorm-summary]}
pooled:
  paper: matsui
  protocol: registered
  systems:
    [gmm, gmm-pooled-a, gmm-pooled-b, gmm-highest, gmm-posterior-whole,
     tied, tied-pooled-a, tied-pooled-b, tied-highest, tied-posterior-whole,
     mllr, mllr-tnorm-state, mllr-pooled-a, mllr-pooled-b]
  timed: [gmm-posterior, gmm-pooled-a, gmm-pooled-b, tied-posterior, tied-pooled-a, tied-pooled-b]

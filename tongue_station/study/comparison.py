"""The geometry paper's fine-level test of whether features separate two patient groups.

For research only: no result is used in a patient's findings or report.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tongue_station.domain.findings import SHAPE
from tongue_station.errors import StationError
from tongue_station.i18n import tr, tr_noop

MIN_PATIENTS = 10
"""Per group of a comparison: two for each outer fold."""
MAX_PATIENTS, MAX_COMPARISONS = 20_000, 100
SIGNIFICANCE_LEVEL = 0.01
"""The family-wise false positive rate of a study."""
MIN_SHUFFLES = 99
"""With fewer permutations, no p-value could reach `SIGNIFICANCE_LEVEL`."""
ALL_SHAPES = tr_noop("All shapes")
_SCOPES = {
    **{SHAPE.labels[key]: {key} for key in ("rectangle", "acute_triangle", "obtuse_triangle")},
    tr_noop("Circle or square"): {"circle", "square"},  # pooled, as in the paper
}


@dataclass(frozen=True)
class Case:
    """One visit's geometric features, with its patient, group and shape."""

    patient: str
    group: str
    shape: str | None
    features: tuple[float, ...]


@dataclass(frozen=True)
class Cohort:
    """The input of a study."""

    features: Sequence[str]
    """Keys of `FEATURES`, in the order of each case's values."""
    cases: Sequence[Case]
    healthy: str | None
    """The name of the control group, which must have cases; or None."""
    notes: Sequence[str] = ()
    """Descriptions of the excluded data, with reasons."""


@dataclass(frozen=True)
class Comparison:
    """The result of classifying one pair of groups."""

    scope: str
    """Untranslated name of the shapes included."""
    groups: tuple[str, str]
    group_sizes: tuple[int, int]
    accuracy: float
    null_accuracies: tuple[float, ...]
    """The accuracy of the same procedure on each permutation of the group labels."""
    p_value: float
    """Adjusted for all comparisons in the study."""
    features: Mapping[str, int]
    """Features selected on all patients, in order, with the count of outer folds that agree."""

    @property
    def name(self) -> str:
        """The translated name of the pair of groups."""
        return tr("{one} against {other}", one=self.groups[0], other=self.groups[1])

    @property
    def is_significant(self) -> bool:
        """Whether `p_value` is at most `SIGNIFICANCE_LEVEL`."""
        return self.p_value <= SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class StudyResult:
    """The shape distribution and comparisons of a study."""

    shapes: Mapping[str, Counter[str | None]]
    """Patient counts by group, largest first, and by shape."""
    comparisons: Sequence[Comparison]
    notes: Sequence[str]


type _Groups = Mapping[str, list[Case]]


@dataclass(frozen=True)
class _GroupPair:
    scope: str
    groups: tuple[str, str]
    cases: tuple[list[Case], list[Case]]


def run_study(
    cohort: Cohort,
    *,
    min_patients: int = MIN_PATIENTS,
    shuffles: int = MIN_SHUFFLES,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> StudyResult:
    """Compare each eligible pair of groups by permutation test, independently of case order.

    `progress` receives the completed and total permutation counts. Raises `StationError` if the
    cohort is too small or too large.
    """
    if min_patients < MIN_PATIENTS or shuffles < MIN_SHUFFLES:
        raise StationError(
            tr(
                "A study takes at least {patients} patients a group and {shuffles} shuffles.",
                patients=MIN_PATIENTS,
                shuffles=MIN_SHUFFLES,
            )
        )
    groups = _aggregate_cases(cohort.cases)
    pairs = list(_generate_pairs(groups, cohort.healthy, min_patients))
    _validate_pairs(pairs, groups, min_patients)
    # Imported here because scikit-learn is slow to load.
    from tongue_station.study.feature_selection import compute_nested_accuracy, select_forward

    accuracies, selected = np.empty((len(pairs), 1 + shuffles)), []
    for index, pair in enumerate(pairs):
        rng, (first, second) = np.random.default_rng(index), pair.cases
        order = rng.permutation(len(first) + len(second))
        x, y = np.array([case.features for case in first + second])[order], order < len(first)
        accuracies[index, 0], by_fold = compute_nested_accuracy(x, y)
        votes = Counter(column for selection in by_fold for column in selection)
        selected.append({cohort.features[column]: votes[column] for column in select_forward(x, y)})
        for shuffle in range(1, 1 + shuffles):
            progress(index * shuffles + shuffle, len(pairs) * shuffles)
            accuracies[index, shuffle], _ = compute_nested_accuracy(x, rng.permutation(y))

    sizes = [(len(pair.cases[0]), len(pair.cases[1])) for pair in pairs]
    p_values = compute_adjusted_p_values(accuracies, sizes)
    comparisons = [
        Comparison(pair.scope, pair.groups, size, float(scores[0]), tuple(scores[1:]), p, features)
        for pair, size, scores, p, features in zip(
            pairs, sizes, accuracies, p_values, selected, strict=True
        )
    ]
    shapes = {name: Counter(case.shape for case in cases) for name, cases in groups.items()}
    return StudyResult(shapes, comparisons, cohort.notes)


def compute_adjusted_p_values(accuracies: np.ndarray, sizes: list[tuple[int, int]]) -> list[float]:
    """Return Westfall and Young's max-T adjusted p-value of each comparison.

    `accuracies` is (comparisons, 1 + permutations), with the observed value in column 0. Each row
    is scaled by its null standard deviation, proportional to √(1/n₁ + 1/n₂), so that the smallest
    groups do not dominate the maximum.
    """
    scores = (accuracies - 0.5) / np.sqrt((1 / np.array(sizes)).sum(axis=1, keepdims=True))
    null_maxima = scores[:, 1:].max(axis=0)
    exceedances = (null_maxima >= scores[:, :1] - 1e-9).sum(axis=1)
    return ((1 + exceedances) / accuracies.shape[1]).tolist()


def _aggregate_cases(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """Return one case per patient and group, with the mean features and most frequent shape."""
    visits, groups = defaultdict(list), defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.features, case.patient)):
        visits[case.patient, case.group].append(case)
    for (patient, group), patient_cases in visits.items():
        ((shape, _),) = Counter(case.shape for case in patient_cases).most_common(1)
        mean = np.mean([case.features for case in patient_cases], axis=0)
        groups[group].append(Case(patient, group, shape, tuple(mean)))
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def _generate_pairs(groups: _Groups, healthy: str | None, minimum: int) -> Iterator[_GroupPair]:
    def create_pair(scope: str, cases: _Groups, one: str, other: str) -> Iterator[_GroupPair]:
        """Yield the pair if it is large enough, excluding patients who are in both groups."""
        both = {case.patient for case in cases[one]} & {case.patient for case in cases[other]}
        first, second = ([c for c in cases[name] if c.patient not in both] for name in (one, other))
        if min(len(first), len(second)) >= minimum:
            yield _GroupPair(scope, (one, other), (first, second))

    for scope, shapes in _SCOPES.items():
        within = {name: [c for c in cases if c.shape in shapes] for name, cases in groups.items()}
        large = [name for name, cases in within.items() if len(cases) >= minimum]
        for one, other in combinations(sorted(large, key=lambda name: name != healthy), 2):
            yield from create_pair(scope, within, one, other)
    for other, cases in groups.items():
        if healthy is not None and other != healthy and len(cases) >= minimum:
            yield from create_pair(ALL_SHAPES, groups, healthy, other)


def _validate_pairs(pairs: list[_GroupPair], groups: _Groups, minimum: int) -> None:
    if sum(map(len, groups.values())) > MAX_PATIENTS:
        raise StationError(tr("A study takes {limit} patients at most.", limit=MAX_PATIENTS))
    if len(pairs) > MAX_COMPARISONS:
        raise StationError(
            tr(
                "That makes {count} comparisons, and the limit is {limit}. Ask for larger groups.",
                count=len(pairs),
                limit=MAX_COMPARISONS,
            )
        )
    if not pairs:
        largest = ", ".join(f"{name} {len(cases)}" for name, cases in list(groups.items())[:4])
        needed = tr(
            "Too few cases. A comparison needs {least} patients in each of two groups: within one "
            "shape, or with one group the healthy one.",
            least=minimum,
        )
        present = tr("The largest groups: {largest}.", largest=largest)
        raise StationError(f"{needed} {present if groups else tr('There is no case at all.')}")

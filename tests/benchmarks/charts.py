"""Chart detection, compared with OpenCV and colour-checker-detection.

    python -m tests.benchmarks.charts [--altered]

The second baseline needs `pip install --no-deps colour-checker-detection`.
"""

import json
import time
import warnings
from argparse import ArgumentParser
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from tests.conftest import DATA_ROOT
from tongue_station.calibration.chart_detection import NoChartError, find_chart
from tongue_station.imaging.files import read_photo

GRID = np.array([[(x, y) for y in range(4) for x in range(6)]], np.float32)
CORNERS = np.array([(0, 0), (5, 0), (5, 3), (0, 3)], np.float32)


def load_photos(data):
    """Yield (entry, photo, true corners) for each chart photo; corners are None for negatives."""
    for entry in json.loads((data / "charts" / "truth.json").read_text()):
        corners = entry["corners"] and np.array(entry["corners"], np.float32)
        yield entry, read_photo(data / "charts" / entry["file"]), corners


def compute_centres(corners):
    """Return the (24, 2) patch centres in pixels."""
    return cv2.perspectiveTransform(GRID, compute_homography(corners))[0]


def compute_homography(corners):
    """Return the homography from chart coordinates, in pitches, to pixels."""
    return cv2.getPerspectiveTransform(CORNERS, np.float32(corners))


def compute_pitch(corners):
    """Return the mean distance between horizontally adjacent patches, in pixels."""
    return np.linalg.norm(np.diff(compute_centres(corners).reshape(4, 6, 2), axis=1), axis=2).mean()


def classify_detection(detected, corners):
    """Classify `detected`, (24, 2) centres or None, against the true `corners`."""
    if corners is None:
        return "refused" if detected is None else "accepted"
    if detected is None:
        return "missed"
    max_error = np.linalg.norm(detected - compute_centres(corners), axis=1).max()
    return "located" if max_error / compute_pitch(corners) <= 0.35 else "misplaced"


def detect_with_station(photo):
    """Return the (24, 2) centres found by `find_chart`, or None."""
    try:
        return compute_centres(find_chart(photo).corners)
    except NoChartError:
        return None


def detect_with_opencv(photo):
    """Return the (24, 2) centres found by `cv2.mcc`, or None."""
    detector = cv2.mcc.CCheckerDetector.create()
    detector.setColorChartType(cv2.mcc.MCC24)
    if not detector.process(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR)):
        return None
    return np.reshape(detector.getBestColorChecker().getColorCharts(), (24, 4, 2)).mean(axis=1)


def detect_with_colour_checker_detection(photo):
    """Return the (24, 2) centres found by colour-checker-detection, or None.

    It returns a quadrilateral on a rotated, rescaled copy; the best-fitting orientation is used.
    """
    with warnings.catch_warnings(action="ignore"):
        import colour_checker_detection as library

        detected = library.detect_colour_checkers_segmentation(photo / 255, additional_data=True)
    if not detected:
        return None
    outline = np.float32(detected[0].quadrilateral) * max(photo.shape) / 1440
    if photo.shape[0] > photo.shape[1]:
        outline = np.column_stack([outline[:, 1], photo.shape[0] - outline[:, 0]])
    edge = np.float32([(-0.5, -0.5), (5.5, -0.5), (5.5, 3.5), (-0.5, 3.5)])
    orderings = [
        np.roll(ordering, shift, axis=0)
        for ordering in (outline, outline[::-1])
        for shift in range(4)
    ]
    candidates = [
        cv2.perspectiveTransform(GRID, cv2.getPerspectiveTransform(edge, w))[0] for w in orderings
    ]

    def score_grey_ramp(points):
        x, y = np.clip(points[18:].astype(int), 0, np.array(photo.shape[1::-1]) - 1).T
        return photo[y, x].min(axis=1) @ np.linspace(1, -1, 6)

    return max(candidates, key=score_grey_ramp)


def warp_photo(photo, corners, homography, size):
    """Return `photo` and `corners` transformed by `homography`."""
    moved = cv2.perspectiveTransform(corners[None], homography)[0]
    return cv2.warpPerspective(photo, homography, size, borderValue=(90, 90, 90)), moved


def generate_alterations(photo, corners, rng):
    """Yield (name, altered photo, corners); corners are None if the chart is incomplete."""
    size = photo.shape[1::-1]
    rotation = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1), (0, 0, 1)])
    span = 5 * compute_pitch(corners)
    rotation[2, :2] = rng.uniform(-0.25, 0.25, 2) / span
    side = int(max(2.6 * span, min(size)))
    to_centre = np.array([[1, 0, side / 2], [0, 1, side / 2], [0, 0, 1]])
    origin = np.eye(3)
    origin[:2, 2] = -corners.mean(axis=0)
    yield (
        "turned and tilted",
        *warp_photo(photo, corners, to_centre @ rotation @ origin, (side, side)),
    )
    scale = min(1, 9 / compute_pitch(corners))
    small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    yield "shrunk to a 9 px pitch", small, (corners + 0.5) * scale - 0.5
    dark = photo * rng.uniform(0.15, 0.35, 3) + rng.normal(0, 1.5, photo.shape)
    yield "dark, tinted and noisy", np.clip(dark, 0, 255).astype(np.uint8), corners
    yield "blurred", cv2.GaussianBlur(photo, None, compute_pitch(corners) / 14), corners
    yield "mirrored", photo[:, ::-1].copy(), np.abs(corners - (size[0] - 1, 0))
    x, y, width, height = cv2.boundingRect(_project_box(corners, -0.6, -0.6, 5.6, 3.6))
    x, y = max(x, 0), max(y, 0)
    yield "cropped close", photo[y : y + height, x : x + width].copy(), corners - (x, y)
    crop_width = int(np.sort(corners[:, 0])[-1] - 0.3 * compute_pitch(corners))
    yield "cut off", photo[:, :crop_width].copy(), None
    strips = [(-1, -1, 0.5, 4), (4.5, -1, 6, 4), (-1, -1, 6, 0.5), (-1, 2.5, 6, 4)]
    strip = _project_box(corners, *strips[rng.integers(4)])
    colour = rng.integers(0, 256, 3).tolist()
    yield "a row covered", cv2.fillConvexPoly(photo.copy(), strip, colour), None


def _project_box(corners, left, top, right, bottom):
    box = np.float32([[(left, top), (right, top), (right, bottom), (left, bottom)]])
    return cv2.perspectiveTransform(box, compute_homography(corners))[0].round().astype(np.int32)


def main():
    """Print each detector's outcome counts and median CPU time."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA_ROOT)
    parser.add_argument("--altered", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    baselines = {"opencv": detect_with_opencv}
    if find_spec("colour_checker_detection"):
        baselines["colour_checker_detection"] = detect_with_colour_checker_detection
    print("Target: at least 32 of 34 located, none misplaced, none accepted of 5 to refuse.")
    counts_by_name, seconds = {}, {}
    for entry, photo, corners in load_photos(args.data):
        trials = [("station", detect_with_station, photo, corners)]
        if not args.altered:
            trials += [(name, detect, photo, corners) for name, detect in baselines.items()]
        if args.altered and corners is not None:
            trials += [
                (name, detect_with_station, *copy)
                for name, *copy in generate_alterations(photo, corners, rng)
            ]
        for name, detect, image, truth in trials:
            start = time.process_time()
            result = classify_detection(detect(image), truth)
            seconds.setdefault(name, []).append(time.process_time() - start)
            counts_by_name.setdefault(name, Counter())[result] += 1
            if detect is detect_with_station and result not in ("located", "refused"):
                print(entry["file"], name, result)
    for name, counts in counts_by_name.items():
        print(f"{name:26} median {np.median(seconds[name]) * 1000:5.0f} ms CPU  {dict(counts)}")


if __name__ == "__main__":
    main()

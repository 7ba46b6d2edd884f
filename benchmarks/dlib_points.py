"""Five points of each picture's face, as the 2D baseline finds them. Runs in the baseline's venv.

dlib_points.py BASELINE.py reads a path a line, and prints a line of JSON for each: the points, or
null where dlib finds no face.
"""

import json
import runpy
import sys

import cv2

landmarks_of = runpy.run_path(sys.argv[1])["central_landmarks"]
for line in sys.stdin:
    try:
        points = landmarks_of(cv2.imread(line.rstrip("\n")))
    except LookupError:
        print("null", flush=True)
        continue
    five = [points[36:42].mean(axis=0), points[42:48].mean(axis=0), *points[[30, 48, 54]]]
    print(json.dumps([point.tolist() for point in five]), flush=True)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegraft.model.pose import Pose, rotation_from_angles
from tests.laws import seeded

poses = st.builds(
    lambda yaw, pitch, roll, distance: Pose(
        rotation_from_angles(yaw, pitch, roll), np.array([5, -9, distance]), 900.0, (70.0, 40.0)
    ),
    st.floats(-85, 85),
    st.floats(-80, 80),
    st.floats(-179, 179),
    st.floats(400, 3000),
)
POINTS_MM = np.random.default_rng(0).uniform(-100, 100, (20, 3)).astype(np.float32)


@seeded
@given(poses)
def test_angles_give_the_rotation_back(pose):
    again = rotation_from_angles(pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
    assert again == pytest.approx(pose.rotation, abs=1e-9)


@seeded
@given(poses)
def test_unproject_undoes_project(pose):
    assert pose.unproject(pose.project(POINTS_MM)) == pytest.approx(POINTS_MM, abs=0.01)


@seeded
@given(poses, st.floats(0.1, 4))
def test_a_scaled_pose_keeps_the_corner_of_the_picture(pose, factor):
    from_corner_px = pose.project(POINTS_MM)[:, :2] + 0.5
    scaled_px = pose.scaled(factor).project(POINTS_MM)[:, :2] + 0.5
    assert scaled_px == pytest.approx(from_corner_px * factor, abs=0.01)


def test_yaw_turns_the_nose_right_and_pitch_raises_it():
    x, y, _ = rotation_from_angles(30, 20) @ [0, 0, -1]
    assert x > 0 > y

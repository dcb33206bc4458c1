"""relative_pose.py A B FOCAL_PX: how the camera moved between two photos of a scene with depth."""

import sys

import numpy

import pixmoor

a, b = (pixmoor.read_image(path) for path in sys.argv[1:3])
focal = float(sys.argv[3])
camera = pixmoor.Intrinsics(focal, focal, (a.shape[1] - 1) / 2, (a.shape[0] - 1) / 2)
pose = pixmoor.fit_geometry(pixmoor.sift(a), pixmoor.sift(b), model="essential", cameras=camera)
if pose is None or len(pose.inliers) < 30:
    sys.exit("the photos do not show the same scene")
if pose.is_planar:
    sys.exit("the scene is flat or the camera only turned, so its motion is not fixed")
turn = numpy.degrees(numpy.arccos(numpy.clip((numpy.trace(pose.rotation) - 1) / 2, -1, 1)))
x, y, z = -pose.rotation.T @ pose.translation
print(f"turned {turn:.2f} degrees, and moved {x:.3f} right, {y:.3f} down and {z:.3f} forward")
print(f"{len(pose.points)} points, at a median depth of {numpy.median(pose.points[:, 2]):.2f} such moves")

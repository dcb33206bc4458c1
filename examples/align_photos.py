"""align_photos.py MOVING FIXED OUT: warps the first photo so that it lies on the second."""

import sys

import pixmoor

moving, fixed = (pixmoor.read_image(path) for path in sys.argv[1:3])
fit = pixmoor.fit_geometry(pixmoor.sift(moving), pixmoor.sift(fixed), model="homography")
if fit is None or len(fit.inliers) < 15:
    sys.exit("the photos do not overlap")
height, width = fixed.shape[:2]
pixmoor.write_image(sys.argv[3], pixmoor.warp_perspective(moving, fit.matrix, (width, height)))
print(f"{len(fit.inliers)} matches agree to {fit.rms_error:.2f} pixels")

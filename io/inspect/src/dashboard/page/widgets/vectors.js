// Arithmetic in three dimensions.

/** @param {Vector} a @param {Vector} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @param {Vector} a @param {Vector} b */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @param {...[Vector, number]} terms */
export const sum = (...terms) =>
  [0, 1, 2].map((axis) => terms.reduce((all, [way, times]) => all + way[axis] * times, 0));

/** The least and the greatest corner of the box around some points. @param {Vector[]} points */
export const extentOf = (points) => [Math.min, Math.max].map((end) =>
  [0, 1, 2].map((axis) => points.reduce((most, point) => end(most, point[axis]), points[0][axis])));

/** The twelve edges of a box, each of whose corners has a bit of its index for each axis. @param {Vector[]} corners */
export const edges = (corners) =>
  corners.flatMap((from, at) => [1, 2, 4].filter((bit) => !(at & bit)).map((bit) => [from, corners[at | bit]]));

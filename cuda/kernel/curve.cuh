// Points of -x² + y² = 1 + d·x²·y².
#pragma once
#include "field.cuh"

INLINE Fe curveD() { return {{0x135978a3, 0x75eb4dca, 0x4141d8ab, 0x00700a4d, 0x7779e898, 0x8cc74079, 0x2b6ffe73, 0x52036cee}}; }

struct Projective {
  Fe x, y, z;
};

INLINE Projective operator+(const Point& p, const Addend& q) {
  const Fe t = p.t * q.dxy, plus = p.z + t, minus = p.z - t;
  return {(p.x * q.y + p.y * q.x) * minus, (p.y * q.y + p.x * q.x) * plus, plus * minus};
}

// An affine point with what the paired walk needs of it.
struct Centre {
  Fe x, y, ySquared;
  Fe rho;  // x·(1 + d·y²)/y
};

// overYZ is 1/(p.y·p.z). Only points of order 4 have y = 0, and no centre is one.
INLINE Centre makeCentre(const Projective& p, const Fe& overYZ) {
  const Fe overZ = overYZ * p.y, y = p.y * overZ, ySquared = y * y;
  return {p.x * overZ, y, ySquared, p.x * (small(1) + curveD() * ySquared) * (overYZ * p.z)};
}

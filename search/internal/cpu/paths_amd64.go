package cpu

// paths lists the fastest first.
var paths = []opener{ifma, mulx, portable}

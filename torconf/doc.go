// Package torconf reads Tor's configuration as Tor does, and computes the
// edits that keep one marked block of onion services in it. It writes nothing.
//
// [Load] reads torrc, its defaults file and all that they include.
// [Config.Patch] returns the new content of each file that must change, after
// reading the result again to prove that every service outside the block stays
// as it is.
//
// The package judges syntax and structure, not values: whether Tor knows an
// option or accepts a port is for "tor --verify-config" to say.
package torconf

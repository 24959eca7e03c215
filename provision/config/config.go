// Package config describes the onion services that a host should run.
//
// A Config that onionctl reads from YAML is checked: paths are absolute and clean, and no text
// holds a control character. Settings that the file leaves out stay empty unless noted.
package config

import "time"

// Config is one configuration file, with the environment and the flags laid over it.
type Config struct {
	Path            string // of the file, which names the owner of a torrc block
	StateDir        string // never empty: each Tor instance has a default of its own
	Tor             Tor
	Search          Search
	Validate        Level         // never empty
	ValidateTimeout time.Duration // above zero
	Services        []Service     // in the file's order, absent ones included
}

// Manager says how Tor is started and reloaded.
type Manager string

// The managers.
const (
	Systemd Manager = "systemd"
	Control Manager = "control" // a running Tor, reloaded through its control port
	Private Manager = "private" // a Tor of onionctl's own, under StateDir
)

// Tor says which Tor runs the services. What is empty is to be found on the host.
type Tor struct {
	Manager             Manager
	Instance            string // Debian's tor@NAME; never set together with Unit
	Unit                string // ends in ".service"
	Torrc               string
	DefaultsTorrc       string
	DataDir             string
	User                string
	Control             Endpoint
	ControlPasswordFile string
	IncludeFile         string   // holds the services in place of a block in Torrc
	Offline             bool     // Private only
	Options             []Option // further global torrc lines, in order; Private only
}

// Search says how missing keys are found.
type Search struct {
	Engine     string        // auto, cpu, cuda or none; never empty
	Threads    int           // 0 is one for each core
	Devices    []int         // nil is every GPU
	GPUMemory  uint64        // bytes on each GPU; 0 leaves it to the engine
	Timeout    time.Duration // 0 is none
	Workers    []string      // commands
	WorkerUser string
}

// Level is how far a new or changed service must get before an apply counts as done.
type Level string

// The levels, from low to high.
const (
	Loaded    Level = "loaded"
	Published Level = "published"
	Reachable Level = "reachable"
)

// Service is one onion service.
type Service struct {
	Name     string   // a plain folder name
	Dir      string   // empty for Name in Tor's data directory
	Prefixes []string // patterns in lower case, of which the address matches one; nil for any address
	Ports    []Port   // empty only if Absent
	Import   string   // a key folder or a secret key file
	Clients  []Client // nil unless the service is private
	Public   bool     // "clients: none": open the service even if it was private
	Options  []Option // per-service HiddenService options, in order
	Absent   bool     // out of torrc; the key stays
}

// Port forwards a port of the onion address to a backend.
type Port struct {
	Virtual uint16
	Target  Endpoint
}

// Option is a torrc line. The value is plain text, not yet quoted for torrc.
type Option struct {
	Name  string
	Value string
}

package configfile

import "github.com/onionctl/onionctl/provision/config"

// checkTor refuses settings that contradict each other, or that the manager would ignore.
func (r *reader) checkTor() {
	tor := r.cfg.Tor
	refuse := func(reason string, keys ...string) {
		for _, key := range keys {
			if node := r.given[key]; node != nil {
				r.fail(node, "%s %s", key, reason)
			}
		}
	}
	if tor.Instance != "" {
		refuse("and tor.instance both name Tor's unit; keep one", "tor.unit")
	}
	if tor.IncludeFile != "" && (tor.IncludeFile == tor.Torrc || tor.IncludeFile == tor.DefaultsTorrc) {
		refuse("must be a file of its own, which onionctl alone writes", "tor.include_file")
	}
	if tor.Manager == "" && r.given["tor.manager"] != nil {
		return // the manager is misspelled, so nothing follows from it
	}
	if tor.Manager == config.Private {
		refuse("does not go with 'manager: private', which runs a Tor of its own under state_dir; remove one of them",
			"tor.instance", "tor.unit", "tor.torrc", "tor.defaults_torrc", "tor.user",
			"tor.control", "tor.control_password_file", "tor.include_file")
		return
	}
	if tor.Offline {
		refuse("needs 'manager: private'; for another Tor, put DisableNetwork 1 in its torrc", "tor.offline")
	}
	if len(tor.Options) > 0 {
		refuse("needs 'manager: private'; for another Tor, put these lines in its torrc", "tor.options")
	}
}

func (r *reader) checkSearch() {
	if r.cfg.Search.Engine == "none" && len(r.cfg.Search.Workers) == 0 {
		r.fail(r.given["search.engine"], "the engine is none and there is no worker, so nothing would search; add search.workers")
	}
}

package torconf

import "strings"

const (
	dirOption        = "HiddenServiceDir"
	portOption       = "HiddenServicePort"
	includeDirective = "%include"

	// serviceList is the one list in which Tor keeps the lines of all services.
	serviceList = "HiddenServiceOptions"
)

// knownOption is an option whose abbreviations and repetitions matter here.
type knownOption struct {
	name string
	// shortest is the shortest abbreviation that Tor reads as this option: it
	// takes the first match among all its options, sorted by name.
	shortest string
	// list names the list that the option adds to. Without one, the last value wins.
	list string
}

var knownOptions = []knownOption{
	{"ClientOnionAuthDir", "ClientO", ""},
	{"ControlPort", "ControlP", "ControlPort"},
	{"__ControlPort", "__C", "ControlPort"},
	{"ControlPortWriteToFile", "ControlPortW", ""},
	{"ControlSocket", "ControlS", "ControlSocket"},
	{"ControlSocketsGroupWritable", "ControlSockets", ""},
	{"CookieAuthentication", "Coo", ""},
	{"CookieAuthFile", "CookieAuthF", ""},
	{"CookieAuthFileGroupReadable", "CookieAuthFileG", ""},
	{"DataDirectory", "D", ""},
	{"DisableNetwork", "DisableN", ""},
	{"HashedControlPassword", "Has", "HashedControlPassword"},
	{"HiddenServiceAuthorizeClient", "HiddenServiceAu", ""},
	{"HiddenServiceNonAnonymousMode", "HiddenServiceN", ""},
	{"HiddenServiceSingleHopMode", "HiddenServiceS", ""},
	{"HiddenServiceStatistics", "HiddenServiceSt", ""},
	{"Log", "Lo", "Log"},
	{"PidFile", "Pi", ""},
	{"RunAsDaemon", "Ru", ""},
	{"Sandbox", "San", ""},
	{"SocksPort", "SocksPor", "SocksPort"},
	{"__SocksPort", "__So", "SocksPort"},
	{"User", "User", ""},
	{"__ReloadTorrcOnSIGHUP", "__R", ""},

	{dirOption, "HiddenServiceD", serviceList},
	{portOption, "HiddenServiceP", serviceList},
	{"HiddenServiceAllowUnknownPorts", "Hi", serviceList},
	{"HiddenServiceDirGroupReadable", "HiddenServiceDirG", serviceList},
	{"HiddenServiceEnableIntroDoSBurstPerSec", "HiddenServiceE", serviceList},
	{"HiddenServiceEnableIntroDoSDefense", "HiddenServiceEnableIntroDoSD", serviceList},
	{"HiddenServiceEnableIntroDoSRatePerSec", "HiddenServiceEnableIntroDoSR", serviceList},
	{"HiddenServiceExportCircuitID", "HiddenServiceEx", serviceList},
	{"HiddenServiceMaxStreams", "HiddenServiceM", serviceList},
	{"HiddenServiceMaxStreamsCloseCircuit", "HiddenServiceMaxStreamsC", serviceList},
	{"HiddenServiceNumIntroductionPoints", "HiddenServiceNu", serviceList},
	{"HiddenServiceOnionBalanceInstance", "HiddenServiceO", serviceList},
	{serviceList, "HiddenServiceOp", serviceList},
	{"HiddenServicePoWDefensesEnabled", "HiddenServicePoW", serviceList},
	{"HiddenServicePoWQueueBurst", "HiddenServicePoWQ", serviceList},
	{"HiddenServicePoWQueueRate", "HiddenServicePoWQueueR", serviceList},
	{"HiddenServiceVersion", "HiddenServiceV", serviceList},
}

// lookup returns the option that Tor reads key as.
func lookup(key string) knownOption {
	for _, option := range knownOptions {
		if len(key) >= len(option.shortest) && hasPrefixFold(option.name, key) {
			return option
		}
	}
	// A later Tor's new service options must bind to their service too.
	if hasPrefixFold(key, "HiddenService") {
		return knownOption{name: key, list: serviceList}
	}
	return knownOption{name: key}
}

// slot names the place where Tor stores the option.
func (o knownOption) slot() string {
	if o.list != "" {
		return strings.ToLower(o.list)
	}
	return strings.ToLower(o.name)
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// isWord reports whether key has the form of an option's name.
func isWord(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

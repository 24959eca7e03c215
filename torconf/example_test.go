package torconf_test

import (
	"fmt"
	"log"

	"github.com/onionctl/onionctl/torconf"
)

func Example() {
	const torrc = "/example/torrc"
	config, err := torconf.Load(torconf.Source{
		Torrc: torrc,
		FS:    torconf.Overlay(nil, map[string][]byte{torrc: []byte("SocksPort 0")}),
	})
	if err != nil {
		log.Fatal(err)
	}
	patch, err := config.Patch(torconf.Block{
		Owner:    "/etc/onionctl/onionctl.yaml",
		Services: []torconf.Service{{Dir: "/var/lib/tor/blog", Ports: []string{"80 127.0.0.1:8080"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, edit := range patch.Edits {
		fmt.Printf("%s:\n%s", edit.Path, edit.New)
	}
	// Output:
	// /example/torrc:
	// SocksPort 0
	//
	// # BEGIN onionctl v1 "/etc/onionctl/onionctl.yaml"
	// # onionctl overwrites everything up to the END line. Edit the file named above.
	// HiddenServiceDir "/var/lib/tor/blog"
	// HiddenServicePort 80 127.0.0.1:8080
	// # END onionctl
}

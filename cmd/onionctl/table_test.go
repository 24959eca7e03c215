//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/onionctl/onionctl/provision"
)

func TestTableFitsTheScreen(t *testing.T) {
	address := strings.Repeat("a", 56) + ".onion"
	report := &provision.Report{Services: []provision.Service{
		{Name: "blog", Address: address, Level: provision.Loaded, Evidence: "Tor lists it"},
		{Name: "bookshop", Level: provision.Missing, Evidence: "no key"},
	}}
	blanks := strings.Repeat(" ", 55)
	wide := "SERVICE   ADDRESS" + blanks + "  LEVEL       EVIDENCE\n" +
		"blog      " + address + "  loaded      Tor lists it\n" +
		"bookshop  -      " + blanks + "  missing     no key\n"
	narrow := "SERVICE   LEVEL       EVIDENCE\n" +
		"blog      loaded      Tor lists it\n" +
		"  " + address + "\n" +
		"bookshop  missing     no key\n"
	for width, want := range map[int]string{0: wide, 98: wide, 97: narrow, 80: narrow} {
		var got strings.Builder
		if printTable(&got, report, screen{width: width}); got.String() != want {
			t.Errorf("at width %d:\n%swant:\n%s", width, &got, want)
		}
	}
}

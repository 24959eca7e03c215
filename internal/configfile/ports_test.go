package configfile

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/onionctl/onionctl/provision/config"
)

func TestPortLists(t *testing.T) {
	for ports, want := range map[string]string{
		"80":                   "[{80 127.0.0.1:80}]",
		"0100":                 "[{100 127.0.0.1:100}]",
		"[22:22]":              "[{22 127.0.0.1:22}]",
		"[80,443]":             "[{80 127.0.0.1:80} {443 127.0.0.1:443}]",
		"{80: 1, 443: 2}":      "[{80 127.0.0.1:1} {443 127.0.0.1:2}]",
		"[80:1, 80:2]":         "[{80 127.0.0.1:1} {80 127.0.0.1:2}]",
		`["80 [::1]"]`:         "[{80 [::1]:80}]",
		`["80  8080"]`:         "[{80 127.0.0.1:8080}]",
		`["80:unix:a,b.sock"]`: "[{80 unix:/etc/onionctl/a,b.sock}]",
	} {
		equal(t, ports, fmt.Sprint(mustParse(t, withPorts(ports)).Services[0].Ports), want)
	}
}

func TestEverySpellingOfRandomPorts(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 2000 {
		raw := make([]byte, []int{4, 16}[random.IntN(2)])
		_, _ = source.Read(raw) // never fails
		address, _ := netip.AddrFromSlice(raw)
		virtual, target := random.IntN(70000), netip.AddrPortFrom(address, uint16(1+random.IntN(65535))).String()
		for _, separator := range []string{":", " ", ": ", "   "} {
			text := fmt.Sprint(virtual, separator, target)
			got, err := parsePort(text, "/")
			if virtual == 0 || virtual > 65535 {
				refused(t, err, "from 1 to 65535")
			} else {
				equal(t, text, got, config.Port{Virtual: uint16(virtual), Target: config.Endpoint{Network: "tcp", Address: target}})
			}
		}
	}
}

func FuzzParsePort(f *testing.F) {
	for _, seed := range []string{"80", "80:8080", "80:10.0.0.5:1", "80 [::1]:2", `80 unix:"/a b"`, "80:localhost", "80,443", "80:unix:a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		port, err := parsePort(text, "/etc")
		if err != nil {
			return
		}
		if target, err := netip.ParseAddrPort(port.Target.Address); port.Virtual == 0 || port.Target.Network == "tcp" && (err != nil || target.Port() == 0) {
			t.Fatalf("%q gives %v", text, port)
		}
		again, err := parsePort(fmt.Sprintf("%d:%s", port.Virtual, port.Target), "/elsewhere")
		if err != nil || again != port {
			t.Fatalf("%q gives %v, which reads back as %v, %v", text, port, again, err)
		}
	})
}

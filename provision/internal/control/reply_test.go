package control

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"unicode"

	"github.com/onionctl/onionctl/onion"
)

// recording is a peer that has said all it will say.
type recording struct {
	net.Conn
	said io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.said.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) Close() error                 { return nil }

func replay(text string) *Conn { return newConn(Target{}, recording{said: strings.NewReader(text)}) }

// FuzzReplies feeds any bytes to every reader of replies and events.
func FuzzReplies(f *testing.F) {
	f.Add("250-HiddenServiceDir=\"/caf\\303\\251\\'\"\r\n250-HiddenServicePort=80\r\n250 HiddenServiceVersion=3\r\n")
	f.Add("250-net/listeners/socks=\"127.0.0.1:9050\" \"unix:/a b\"\r\n250 OK\r\n")
	f.Add("250+status/bootstrap-phase=\r\nNOTICE PROGRESS=100 TAG=done\r\n.\r\n250 OK\r\n")
	f.Add("250-process/pid=1\r\n250 OK\r\n" + strings.Repeat("551 none\r\n", 4) + strings.Repeat("250 Sandbox=1\r\n", 4))
	f.Add("AUTH METHODS=COOKIE,SAFECOOKIE COOKIEFILE=\"/a\\\\\"")
	f.Add("650 HS_DESC FAILED " + onion.Address{}.ID() + " NO_AUTH $A REASON=BAD_DESC\r\n650+ERR\r\na\r\n.\r\n650 OK\r\n650 SIGNAL RELOAD\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		services, servicesErr := replay(text).Services(t.Context())
		if len(services) > strings.Count(text, "HiddenServiceDir=") || servicesErr == nil && !strings.Contains(text, "\n") {
			t.Errorf("got %q", services)
		}
		_, listenersErr := replay(text).SocksListeners(t.Context())
		_, bootstrapErr := replay(text).Bootstrap(t.Context())
		_, infoErr := replay(text).Info(t.Context())
		parseAuthLine(strings.Split(text, "\r\n"))

		w := newWatcher(replay(text))
		<-w.done
		shown := fmt.Sprint(servicesErr, listenersErr, bootstrapErr, infoErr, w.err, w.Log())
		if w.err == nil || len(w.Log()) > maxLogLines || strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("shown: %q", shown)
		}
	})
}

// FuzzUnquote checks that whatever Tor escapes comes back unchanged.
func FuzzUnquote(f *testing.F) {
	f.Add("/caf\xc3\xa9 \\' \" \t\xff")
	f.Fuzz(func(t *testing.T, value string) {
		quoted := `"`
		for _, char := range []byte(value) {
			switch i := strings.IndexByte("\\\"'\n\t\r", char); {
			case i >= 0:
				quoted += `\` + `\"'ntr`[i:i+1]
			case char < ' ' || char > '~':
				quoted += fmt.Sprintf(`\%03o`, char)
			default:
				quoted += string(rune(char))
			}
		}
		quoted += `"`
		if got, err := parseQuotedList(quoted + " " + quoted); len(got) != 2 || got[0] != value || got[1] != value {
			t.Errorf("%s gave %q, %v", quoted, got, err)
		}
	})
}

package control

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/onionctl/onionctl/internal/tortest"
	"github.com/onionctl/onionctl/onion"
)

// short is the timeout of calls that are meant to time out. No call must succeed within it.
const short = 100 * time.Millisecond

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want %v with %q", err, kind, text)
	}
}

func dial(t *testing.T, target Target) *Conn {
	t.Helper()
	target.Timeout = time.Minute
	c, err := Dial(t.Context(), target)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func watch(t *testing.T, c *Conn) *Watcher {
	t.Helper()
	w, err := c.Watch(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func newAddress() onion.Address {
	key := onion.GenerateKey()
	defer key.Wipe()
	return key.Address()
}

// serve handles every connection to a new socket, and returns its address.
func serve(t *testing.T, handle func(net.Conn)) string {
	t.Helper()
	path := tortest.Dir(t) + "/socket"
	listener, err := net.Listen("unix", path)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return "unix:" + path
}

// script holds a mock's answers, by the start of the command.
type script map[string]func(conn net.Conn)

func say(text string) func(net.Conn) {
	return func(conn net.Conn) { fmt.Fprint(conn, strings.ReplaceAll(text, "\n", "\r\n")) }
}

func sayAndHangUp(text string) func(net.Conn) {
	return func(conn net.Conn) {
		say(text)(conn)
		_ = conn.Close()
	}
}

func flood(head, text string) func(net.Conn) {
	return func(conn net.Conn) {
		_, err := io.WriteString(conn, head)
		for chunk := strings.Repeat(text, 1000); err == nil; {
			_, err = io.WriteString(conn, chunk)
		}
	}
}

func offer(auth string) func(net.Conn) {
	return say("250-PROTOCOLINFO 1\n250-AUTH METHODS=" + auth + "\n250 OK\n")
}

// mock is a control port that needs no authentication and says OK to all that the script leaves out.
func mock(t *testing.T, answers script) Target {
	t.Helper()
	return Target{Address: serve(t, func(conn net.Conn) {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			answer := say("250 OK\n")
			if lines.Text() == "PROTOCOLINFO" {
				answer = offer("NULL")
			}
			for start, scripted := range answers {
				if strings.HasPrefix(lines.Text(), start) {
					answer = scripted
				}
			}
			answer(conn)
		}
	})}
}

func TestBadPeersEndInAnError(t *testing.T) {
	for name, test := range map[string]struct {
		answer func(net.Conn)
		kind   error
		text   string
	}{
		"hangs up":             {sayAndHangUp(""), ErrClosed, "GETCONF"},
		"cut between lines":    {sayAndHangUp("250-HiddenServiceDir=/a\n"), ErrClosed, ""},
		"cut in the last line": {sayAndHangUp("250-HiddenServiceDir=/a\n250 HiddenServicePort=8"), ErrClosed, ""},
		"cut in a data block":  {sayAndHangUp("250+x=\nabc\n"), ErrClosed, ""},
		"endless line":         {flood("250 ", "x"), errFlood, ""},
		"endless reply":        {flood("", "250-"+strings.Repeat("x", 100)+"\r\n"), errFlood, ""},
		"endless data block":   {flood("250+x=\r\n", "xxxxxxx\r\n"), errFlood, ""},
		"endless events":       {flood("", "650 WARN "+strings.Repeat("x", 100)+"\r\n"), errFlood, ""},
		"garbage":              {say("hello there\n"), nil, "status code"},
		"huge garbage":         {say("551 " + strings.Repeat("\x1b[2J", 1e5) + "\n250 OK\n"), nil, "551"},
	} {
		t.Run(name, func(t *testing.T) {
			c := dial(t, mock(t, script{"GETCONF": test.answer}))
			_, err := c.Services(t.Context())
			wantError(t, err, test.kind, test.text)
			if text := fmt.Sprint(err); len(text) > 1000 || strings.Contains(text, "\x1b") {
				t.Errorf("the error is not fit for a terminal: %.100q", text)
			}
			if test.kind != nil {
				wantError(t, c.SignalReload(t.Context()), test.kind, "")
			}
		})
	}
}

func TestSilentPeerTimesOut(t *testing.T) {
	target := mock(t, script{"PROTOCOLINFO": say("")})
	target.Timeout = short
	_, err := Dial(t.Context(), target)
	wantError(t, err, ErrTimeout, "within 100ms")
}

func TestLateAnswerIsNotTakenForTheNext(t *testing.T) {
	release := make(chan struct{})
	c := dial(t, mock(t, script{"GETCONF": func(conn net.Conn) {
		<-release
		say("250 OK\n")(conn)
	}}))
	c.target.Timeout = short
	_, err := c.Services(t.Context())
	wantError(t, err, ErrTimeout, "GETCONF")
	close(release)
	c.target.Timeout = time.Minute
	wantError(t, c.SignalReload(t.Context()), ErrTimeout, "GETCONF")
}

func TestCancellingEndsARequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := dial(t, mock(t, script{"GETCONF": func(net.Conn) { cancel() }})).Services(ctx)
	wantError(t, err, context.Canceled, "")
}

func TestRefusalLeavesTheConnectionUsable(t *testing.T) {
	c := dial(t, mock(t, script{"GETCONF": say("552 Unrecognized\n")}))
	_, err := c.Services(t.Context())
	wantError(t, err, nil, "552")
	must(t, c.SignalReload(t.Context()))
}

func TestArgumentsStayText(t *testing.T) {
	c := dial(t, mock(t, script{"GETINFO a%20b": say("250-a%20b=intact\n250 OK\n")}))
	for _, key := range []string{"a\nSIGNAL HALT", "a\r"} {
		_, err := c.getInfo(t.Context(), key)
		wantError(t, err, nil, "control character")
	}
	if got, err := c.getInfo(t.Context(), "a%20b"); got != "intact" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAuthenticationErrorsSayWhatToDo(t *testing.T) {
	pipe := t.TempDir() + "/pipe"
	must(t, syscall.Mkfifo(pipe, 0o600))
	for name, test := range map[string]struct {
		answer func(net.Conn)
		kind   error
		text   string
	}{
		"plain cookie":   {offer(`COOKIE COOKIEFILE="/x"`), ErrAuth, "CookieAuthentication 1"},
		"pipe as cookie": {offer(`SAFECOOKIE COOKIEFILE="` + pipe + `"`), ErrAuth, "not a cookie"},
		"no password":    {offer("HASHEDPASSWORD"), ErrAuth, "control_password_file"},
		"a web server":   {sayAndHangUp("HTTP/1.0 400 Bad Request\n"), nil, "does not answer as a control port"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Dial(t.Context(), mock(t, script{"PROTOCOLINFO": test.answer}))
			wantError(t, err, test.kind, test.text)
		})
	}
}

func TestPasswordIsNeverShown(t *testing.T) {
	const password = "hunter2"
	hex := fmt.Sprintf("%x", password)
	target := mock(t, script{"PROTOCOLINFO": offer("HASHEDPASSWORD"), "AUTHENTICATE": say("515 AUTHENTICATE " + hex + "\n")})
	target.Password = password
	_, err := Dial(t.Context(), target)
	wantError(t, err, ErrAuth, "password was refused")
	if text := fmt.Sprintf("%v %+v %#v", err, target, &target); strings.Contains(text, password) || strings.Contains(text, hex) {
		t.Errorf("shown in %s", text)
	}
}

func TestDialStartingWaitsForTheSocket(t *testing.T) {
	late := Target{Address: "unix:" + tortest.Dir(t) + "/late"}
	_, err := DialStarting(t.Context(), late, short)
	wantError(t, err, ErrNotListening, "after 100ms")

	socket := strings.TrimPrefix(mock(t, nil).Address, "unix:")
	linked := make(chan error, 1)
	time.AfterFunc(short, func() { linked <- os.Symlink(socket, strings.TrimPrefix(late.Address, "unix:")) })
	c, err := DialStarting(t.Context(), late, time.Minute)
	must(t, errors.Join(<-linked, err))
	must(t, c.Close())
}

func TestDialStartingWaitsForTheCookie(t *testing.T) {
	target := mock(t, script{"PROTOCOLINFO": offer(`SAFECOOKIE COOKIEFILE="` + t.TempDir() + `/none"`)})
	_, err := DialStarting(t.Context(), target, short)
	wantError(t, err, fs.ErrNotExist, "after 100ms")
}

func TestWatcherSurvivesABurstThatNobodyReads(t *testing.T) {
	const burst = 20_000
	address := newAddress()
	events := strings.Repeat("650 HS_DESC UPLOAD "+address.ID()+" UNKNOWN $A\n650 WARN noise\n", burst)
	w := watch(t, dial(t, mock(t, script{"SETEVENTS": say("250 OK\n" + events +
		"650+WARN\ntwo\nlines\x1b\n.\n650 OK\n650 HS_DESC UPLOADED " + address.ID() + " UNKNOWN $A\n")})))
	must(t, w.AwaitUploaded(t.Context(), address))
	if !w.Uploaded(address) || w.Uploaded(newAddress()) {
		t.Error("the upload is not credited to its address alone")
	}
	if log := w.Log(); len(log) != maxLogLines || log[len(log)-1] != "two lines" {
		t.Errorf("the log is %q", log)
	}
	ctx, cancel := context.WithTimeout(t.Context(), short)
	defer cancel()
	wantError(t, w.AwaitUploaded(ctx, newAddress()), context.DeadlineExceeded, "to be published")
}

func TestEachReloadIsConfirmedOnce(t *testing.T) {
	w := watch(t, dial(t, mock(t, script{"SETEVENTS": say("250 OK\n650 SIGNAL RELOAD\n650 SIGNAL NEWNYM\n")})))
	must(t, w.AwaitReload(t.Context()))
	w.conn.target.Timeout = short
	wantError(t, w.AwaitReload(t.Context()), ErrTimeout, "reloading")
}

func TestFetchDoesNotMistakeSilenceOrFailureForAbsence(t *testing.T) {
	address := newAddress()
	for name, event := range map[string]string{
		"silence":       "",
		"rate limit":    "650 HS_DESC FAILED " + address.ID() + " NO_AUTH UNKNOWN REASON=QUERY_RATE_LIMITED\n",
		"other address": "650 HS_DESC RECEIVED " + newAddress().ID() + " NO_AUTH $A id\n",
	} {
		got, err := dial(t, mock(t, script{"SETEVENTS": say("250 OK\n" + event)})).Fetch(t.Context(), address, short)
		if got != FetchUnknown || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	_, err := dial(t, mock(t, script{"SETEVENTS": sayAndHangUp("250 OK\n")})).Fetch(t.Context(), address, time.Minute)
	wantError(t, err, ErrClosed, "fetching")
}

func TestFetchWaitsForTheNextDirectory(t *testing.T) {
	address := newAddress()
	event := func(action, reason string) string {
		return "650 HS_DESC " + action + " " + address.ID() + " NO_AUTH $A id" + reason + "\n"
	}
	missed := event("REQUESTED", "") + event("FAILED", " REASON=NOT_FOUND")
	for want, test := range map[FetchResult]struct {
		events   string
		patience time.Duration
	}{
		FetchReceived: {missed + event("REQUESTED", "") + event("RECEIVED", ""), time.Minute},
		FetchNotFound: {missed + missed, time.Minute},
		FetchUnknown:  {event("REQUESTED", "") + missed, short},
	} {
		got, err := dial(t, mock(t, script{"SETEVENTS": say("250 OK\n" + test.events)})).Fetch(t.Context(), address, test.patience)
		if got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestProbeOfABadSocksPort(t *testing.T) {
	probe := func(patience time.Duration, handle func(net.Conn)) (Reach, error) {
		socks := serve(t, func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 3))
			handle(conn)
		})
		listeners := say(`250-net/listeners/socks="unix:` + t.TempDir() + `/gone" "` + socks + "\"\n250 OK\n")
		return dial(t, mock(t, script{"GETINFO net": listeners})).Probe(t.Context(), newAddress(), 80, patience)
	}
	if got, err := probe(short, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }); got != NoAnswer || err != nil {
		t.Errorf("silence gave %v, %v", got, err)
	}
	_, err := probe(time.Minute, say(""))
	wantError(t, err, ErrClosed, "SOCKS")
	_, err = probe(time.Minute, say("HTTP/1.0 400\n"))
	wantError(t, err, nil, "not that of Tor's SOCKS5")
}

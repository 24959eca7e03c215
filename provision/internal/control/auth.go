package control

import (
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"slices"

	bine "github.com/cretz/bine/control"

	"github.com/onionctl/onionctl/provision/internal/safepath"
)

const cookieSize = 32

func (c *Conn) authenticate(ctx context.Context) error {
	var info *bine.ProtocolInfo
	err := c.exchange(ctx, "PROTOCOLINFO", func() (err error) {
		info, err = c.tor.ProtocolInfo()
		return err
	})
	if _, garbled := errors.AsType[textproto.ProtocolError](err); garbled {
		return c.target.errorf("the peer does not answer as a control port; check the address against ControlPort in torrc")
	}
	if err != nil {
		return err
	}
	offered, cookieFile := parseAuthLine(info.RawResponse.Data)
	method, err := chooseMethod(offered, cookieFile, c.target.Password != "")
	if err != nil {
		return c.target.errorf("%w: %w", ErrAuth, err)
	}
	// Bine authenticates by this cached answer. It can neither read a non-ASCII
	// path nor fall back from a cookie to a password, so the choice is made here.
	info.AuthMethods, info.CookieFile = []string{method}, cookieFile
	err = c.exchange(ctx, "AUTHENTICATE", func() error { return c.tor.Authenticate(c.target.Password) })
	_, refused := errors.AsType[*textproto.Error](err)
	_, garbled := errors.AsType[textproto.ProtocolError](err)
	switch {
	case !refused && !garbled:
		return err
	case method == "HASHEDPASSWORD":
		// The reply is left out, in case the peer echoes the command.
		return c.target.errorf("%w: the password was refused; check control_password_file", ErrAuth)
	}
	return fmt.Errorf("%w; check that the cookie file is this Tor's: %w", ErrAuth, err)
}

func chooseMethod(offered []string, cookieFile string, havePassword bool) (string, error) {
	if slices.Contains(offered, "NULL") {
		return "NULL", nil
	}
	var cookieErr error
	if slices.Contains(offered, "SAFECOOKIE") {
		if cookieErr = checkCookie(cookieFile); cookieErr == nil {
			return "SAFECOOKIE", nil
		}
	}
	takesPassword := slices.Contains(offered, "HASHEDPASSWORD")
	switch {
	case takesPassword && havePassword:
		return "HASHEDPASSWORD", nil
	case cookieErr != nil:
		return "", fmt.Errorf("%w; run as root or as a member of Tor's group", cookieErr)
	case takesPassword:
		return "", errors.New("a password is needed; name its file in control_password_file")
	}
	// Plain COOKIE would hand any 32-byte file, such as a key, to whoever holds the port.
	return "", fmt.Errorf("no safe method among %q; set CookieAuthentication 1 in torrc", offered)
}

// checkCookie keeps bine from reading a pipe, a device or a planted link that the peer names.
func checkCookie(path string) error {
	file, info, err := safepath.Open(path)
	if errors.Is(err, safepath.ErrLink) {
		return fmt.Errorf("not a cookie: %w", err)
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() != cookieSize {
		return fmt.Errorf("%s is not a cookie of %d bytes", path, cookieSize)
	}
	return nil
}

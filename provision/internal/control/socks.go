package control

import (
	"encoding/binary"
	"fmt"
	"io"
)

// The SOCKS replies that say something of a service. Those from 0xf0 need ExtendedErrors.
const (
	socksSucceeded       = 0x00
	socksGeneralFailure  = 0x01
	socksHostUnreachable = 0x04
	socksRefused         = 0x05
	socksNoDescriptor    = 0xf0
	socksKeyMissing      = 0xf4
	socksKeyWrong        = 0xf5
)

// socksConnect returns the status of a SOCKS5 CONNECT, which x/net/proxy gives only as prose.
func socksConnect(socket io.ReadWriter, user, host string, port uint16) (byte, error) {
	const version, userPassword, loginVersion, connect, domainName = 5, 2, 1, 1, 3
	login := append(append([]byte{loginVersion, byte(len(user))}, user...), 1, '-')
	request := binary.BigEndian.AppendUint16(append([]byte{version, connect, 0, domainName, byte(len(host))}, host...), port)
	var reply [2]byte
	for _, step := range []struct{ send, expect []byte }{
		{[]byte{version, 1, userPassword}, []byte{version, userPassword}},
		{login, []byte{loginVersion, 0}},
		{request, []byte{version}},
	} {
		if _, err := socket.Write(step.send); err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(socket, reply[:]); err != nil {
			return 0, err
		}
		if string(reply[:len(step.expect)]) != string(step.expect) {
			return 0, fmt.Errorf("the reply %x is not that of Tor's SOCKS5", reply)
		}
	}
	return reply[1], nil
}

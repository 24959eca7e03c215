// Package pattern reads address prefixes with wildcards, and matches public keys against many at once.
package pattern

import (
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxLength is the number of characters that the point's y alone decides, in whole bytes.
const MaxLength = 49

const (
	alphabet = "abcdefghijklmnopqrstuvwxyz234567"
	anyChar  = ^uint32(0)
)

var encoding = base32.NewEncoding(alphabet)

var lookAlikes = map[rune]string{'0': "o", '1': "l or i", '8': "b", '9': "g or q"}

// Pattern is a checked prefix.
type Pattern struct {
	text    string
	classes []uint32 // for each position, bit i allows alphabet[i]
}

// Parse reads a prefix in either case: characters of an address, ? for any one, [a-f2] for a class.
// Spaces around it and a ".onion" ending are dropped.
func Parse(text string) (Pattern, error) {
	p := Pattern{text: strings.TrimSuffix(strings.Map(lowerASCII, strings.TrimSpace(text)), ".onion")}
	if p.text == "" {
		return Pattern{}, errors.New("the prefix is empty")
	}
	p.classes = make([]uint32, 0, min(len(p.text), MaxLength))
	for rest := p.text; rest != ""; {
		if len(p.classes) == MaxLength {
			return Pattern{}, fmt.Errorf("prefix %.60q is longer than the limit of %d characters", text, MaxLength)
		}
		class, after, err := parsePosition(rest)
		if err != nil {
			return Pattern{}, fmt.Errorf("prefix %.60q: %w", text, err)
		}
		p.classes, rest = append(p.classes, class), after
	}
	return p, nil
}

// Of returns the first characters of a public key's address, up to MaxLength.
func Of(key [32]byte, length int) string { return encoding.EncodeToString(key[:])[:length] }

// String returns the prefix in lower case, without what Parse drops.
func (p Pattern) String() string { return p.text }

// lowerASCII leaves other scripts alone: Unicode would turn the Kelvin sign into a k.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func parsePosition(text string) (class uint32, rest string, err error) {
	switch text[0] {
	case '?':
		return anyChar, text[1:], nil
	case '[':
		members, rest, closed := strings.Cut(text[1:], "]")
		if !closed {
			return 0, "", errors.New("a [ has no closing ]")
		}
		class, err = parseClass(members)
		return class, rest, err
	}
	index, err := firstChar(text)
	return 1 << index, text[1:], err
}

func parseClass(members string) (class uint32, err error) {
	if members == "" {
		return 0, errors.New("the class [] is empty")
	}
	for members != "" {
		low, err := firstChar(members)
		if err != nil {
			return 0, err
		}
		high, width := low, 1
		if len(members) >= 3 && members[1] == '-' {
			if high, err = firstChar(members[2:]); err != nil {
				return 0, err
			}
			if width = 3; high < low || isDigit(low) != isDigit(high) {
				return 0, fmt.Errorf("the range %s must run upwards within a-z or within 2-7", members[:3])
			}
		}
		for i := low; i <= high; i++ {
			class |= 1 << i
		}
		members = members[width:]
	}
	return class, nil
}

func isDigit(index uint) bool { return alphabet[index] < 'a' }

func firstChar(text string) (index uint, err error) {
	if i := strings.IndexByte(alphabet, text[0]); i >= 0 {
		return uint(i), nil
	}
	r, _ := utf8.DecodeRuneInString(text)
	if like, ok := lookAlikes[r]; ok {
		return 0, fmt.Errorf("%q never occurs in an onion address, which has a-z and 2-7 only; try %s", r, like)
	}
	return 0, fmt.Errorf("%q never occurs in an onion address; use a-z, 2-7, ? for any character or [a-f2] for a class", r)
}
